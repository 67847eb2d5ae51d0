#include "message.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FIELDS 64
/* Enough for a full batch with the longest tails. Only the part that is used becomes resident. */
#define MAX_REPLY_BYTES (1 << 20)

static struct field {
  const char *name; /* NULL once the field is taken. */
  char **values;
} fields[MAX_FIELDS];
static int field_count;

static struct {
  int64_t size;
  char bytes[MAX_REPLY_BYTES];
} outgoing;

void reject_request(const char *problem, const char *prefix, const char *name) {
  fprintf(stderr, "it does not match this pairbench, whose request has %s `%s%s`\n", problem,
          prefix, name);
  _exit(1);
}

static bool read_exactly(void *into, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = read(STDIN_FILENO, (char *)into + done, size - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

/* Returns the number that `text` spells, or -1 unless it is all digits and fits. */
static int64_t parse_number(const char *text) {
  int64_t number = 0;
  do {
    if (*text < '0' || *text > '9' || number >= INT64_MAX / 10) return -1;
    number = number * 10 + (*text - '0');
  } while (*++text);
  return number;
}

bool read_message(void) {
  static char *text, **slots;
  uint64_t size, words = 0;
  if (!read_exactly(&size, sizeof size)) return false;
  if (!(text = realloc(text, size + 1))) die("realloc");
  if (!read_exactly(text, size)) return false;
  text[size] = '\0';
  char *word = text, *end = text + size;
  for (char *next = text; next < end; next += strlen(next) + 1) words++;
  if (!(slots = realloc(slots, (words + 1) * sizeof *slots))) die("realloc");

  char **slot = slots;
  for (field_count = 0; word < end; *slot++ = NULL) {
    const char *name = word;
    if (field_count == MAX_FIELDS) reject_request("too many fields, at", "", name);
    fields[field_count++] = (struct field){name, slot};
    word += strlen(word) + 1;
    int64_t count = word < end ? parse_number(word) : -1;
    while (count > 0 && (word += strlen(word) + 1) < end) *slot++ = word, count--;
    if (count != 0) reject_request("a malformed field", "", name);
    word += strlen(word) + 1;
  }
  return true;
}

char **take_list(const char *prefix, const char *name) {
  for (struct field *field = fields; field < fields + field_count; field++) {
    if (field->name && is_joined(field->name, prefix, name)) {
      field->name = NULL;
      return field->values;
    }
  }
  reject_request("no field", prefix, name);
}

const char *take_text(const char *prefix, const char *name) {
  char **values = take_list(prefix, name);
  if (!values[0] || values[1]) reject_request("a list in the field", prefix, name);
  return values[0];
}

int64_t take_number(const char *prefix, const char *name) {
  int64_t number = parse_number(take_text(prefix, name));
  if (number < 0) reject_request("no whole number in the field", prefix, name);
  return number;
}

void check_all_taken(void) {
  for (int i = 0; i < field_count; i++) {
    if (fields[i].name) reject_request("an unknown or repeated field", "", fields[i].name);
  }
}

static void append_byte(char byte) {
  if (outgoing.size == MAX_REPLY_BYTES) reject_request("too many runs in the field", "", "order");
  outgoing.bytes[outgoing.size++] = byte;
}

static void append(const char *text) {
  while (*text) append_byte(*text++);
}

static void append_digits(int64_t number) {
  if (number >= 10) append_digits(number / 10);
  append_byte((char)('0' + number % 10));
}

/* Appends what comes before a value: a bracket or a comma if one is needed, and its name if any. */
static void begin_value(const char *name) {
  if (outgoing.size == 0) {
    append("[");
  } else if (outgoing.bytes[outgoing.size - 1] != '{') {
    append(",");
  }
  if (name) append("\""), append(name), append("\":");
}

void begin_object(const char *name) {
  begin_value(name);
  append("{");
}

void end_object(void) { append("}"); }

void put_flag(const char *name, bool flag) {
  begin_value(name);
  append(flag ? "true" : "false");
}

void put_number(const char *name, int64_t number) {
  begin_value(name);
  number < 0 ? append("null") : append_digits(number);
}

void put_seconds(const char *name, int64_t nanoseconds) {
  put_number(name, nanoseconds);
  if (nanoseconds >= 0) append("e-9");
}

void put_text(const char *name, const char *bytes, int64_t size) {
  begin_value(name);
  append("\"");
  for (int64_t i = 0; i < size; i++) {
    if (bytes[i] == '"' || bytes[i] == '\\') append("\\");
    append_byte(bytes[i]);
  }
  append("\"");
}

void send_message(void) {
  append(outgoing.size ? "]" : "[]");
  size_t size = sizeof outgoing.size + (size_t)outgoing.size;
  for (size_t done = 0; done < size;) {
    ssize_t count = write(STDOUT_FILENO, (char *)&outgoing + done, size - done);
    if (count <= 0) _exit(0); /* The client is gone. */
    done += (size_t)count;
  }
  outgoing.size = 0;
}
