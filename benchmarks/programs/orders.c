/* Imports orders from JSON, checks and prices them, and reports on them through SQLite. */
#define _GNU_SOURCE
#include <ctype.h>
#include <regex.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ORDERS = 15000, BUCKETS = 1024 };

struct text {
  char *bytes;
  size_t length, room;
};

struct value {
  enum { NUMBER, STRING, ARRAY, OBJECT } kind;
  double number;
  char *string, *key;
  struct value *first, *next;
};

struct stock {
  char *name;
  long sold;
  struct stock *next;
};

static struct stock *stocks[BUCKETS];

void fail(const char *why) {
  fprintf(stderr, "%s\n", why);
  exit(1);
}

void append(struct text *text, const char *bytes, size_t length) {
  if (text->length + length >= text->room) {
    text->room = 2 * (text->length + length) + 16;
    if (!(text->bytes = realloc(text->bytes, text->room))) fail("out of memory");
  }
  memcpy(text->bytes + text->length, bytes, length);
  text->bytes[text->length += length] = 0;
}

void append_format(struct text *text, const char *format, ...) {
  char piece[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(piece, sizeof piece, format, arguments);
  va_end(arguments);
  append(text, piece, strlen(piece));
}

void invent_order(struct text *text, int number) {
  static const char *const goods[] = {"bolt", "hinge", "oak plank", "3\\\" nail", "glue", "lamp"};
  append_format(text, "{\"id\": %d, \"customer\": \"shop%ld@example.org\",", number, random() % 700);
  append_format(text, " \"date\": \"2020-%02ld-15\", \"lines\": [", 1 + random() % 12);
  for (long left = 1 + random() % 7; left > 0; left--) {
    const char *name = goods[random() % 6];
    long model = random() % 400, count = 1 + random() % 30, cents = 5 + random() % 9000;
    append_format(text, "{\"item\": \"%s no. %ld\", \"count\": %ld, \"price\": %ld.%02ld}%s", name,
                  model, count, cents / 100, cents % 100, left > 1 ? ", " : "]}");
  }
}

void skip_spaces(const char **at) {
  while (isspace((unsigned char)**at)) ++*at;
}

int take(const char **at, char mark) {
  skip_spaces(at);
  if (**at != mark) return 0;
  ++*at;
  return 1;
}

char *parse_string(const char **at) {
  struct text text = {0};
  append(&text, "", 0);
  for (; **at != '"'; ++*at) {
    if (**at == '\\') ++*at;
    if (!**at) fail("a string does not end");
    append(&text, *at, 1);
  }
  ++*at;
  return text.bytes;
}

struct value *parse_value(const char **at);

void parse_members(const char **at, struct value *parent, char end) {
  struct value **last = &parent->first;
  do {
    char *key = NULL;
    if (parent->kind == OBJECT) {
      if (!take(at, '"')) fail("a key is missing");
      key = parse_string(at);
      if (!take(at, ':')) fail("a colon is missing");
    }
    *last = parse_value(at);
    (*last)->key = key;
    last = &(*last)->next;
  } while (take(at, ','));
  if (!take(at, end)) fail("a bracket is missing");
}

struct value *parse_value(const char **at) {
  struct value *value = calloc(1, sizeof *value);
  if (take(at, '"')) {
    value->kind = STRING;
    value->string = parse_string(at);
  } else if (take(at, '{')) {
    value->kind = OBJECT;
    parse_members(at, value, '}');
  } else if (take(at, '[')) {
    value->kind = ARRAY;
    parse_members(at, value, ']');
  } else {
    value->number = strtod(*at, (char **)at);
  }
  return value;
}

void free_value(struct value *value) {
  for (struct value *next; value; value = next) {
    next = value->next;
    free_value(value->first);
    free(value->key);
    free(value->string);
    free(value);
  }
}

const struct value *member(const struct value *object, const char *key) {
  for (const struct value *value = object->first; value; value = value->next)
    if (!strcmp(value->key, key)) return value;
  fail("a member is missing");
  return NULL;
}

void format_string(struct text *text, const char *string) {
  append(text, "\"", 1);
  while (*string) {
    size_t plain = strcspn(string, "\"\\");
    append(text, string, plain);
    string += plain;
    if (*string) append_format(text, "\\%c", *string++);
  }
  append(text, "\"", 1);
}

void format_value(struct text *text, const struct value *value, int depth) {
  for (int level = 0; level < depth; level++) append(text, "  ", 2);
  if (value->key) {
    format_string(text, value->key);
    append(text, ": ", 2);
  }
  if (value->kind == NUMBER) append_format(text, "%g", value->number);
  if (value->kind == STRING) format_string(text, value->string);
  if (value->kind < ARRAY) return;
  append(text, value->kind == ARRAY ? "[\n" : "{\n", 2);
  for (const struct value *child = value->first; child; child = child->next) {
    format_value(text, child, depth + 1);
    append(text, child->next ? ",\n" : " \n", 2);
  }
  append(text, value->kind == ARRAY ? "]" : "}", 1);
}

uint32_t checksum(const char *bytes) {
  uint32_t sum = 2166136261u;
  while (*bytes) sum = (sum ^ (unsigned char)*bytes++) * 16777619u;
  return sum;
}

struct stock *find_stock(const char *name) {
  struct stock **place = &stocks[checksum(name) % BUCKETS];
  while (*place && strcmp((*place)->name, name)) place = &(*place)->next;
  if (!*place) {
    *place = calloc(1, sizeof **place);
    (*place)->name = strdup(name);
  }
  return *place;
}

double price_order(const struct value *order) {
  double total = 0;
  for (const struct value *line = member(order, "lines")->first; line; line = line->next) {
    double count = member(line, "count")->number;
    find_stock(member(line, "item")->string)->sold += (long)count;
    total += count * member(line, "price")->number * (count >= 20 ? 0.9 : 1);
  }
  return total;
}

int check_order(const struct value *order, const regex_t *address) {
  struct tm date = {0};
  if (regexec(address, member(order, "customer")->string, 0, NULL, 0)) fail("a bad address");
  if (!strptime(member(order, "date")->string, "%Y-%m-%d", &date)) fail("a bad date");
  return date.tm_mon;
}

void store_order(sqlite3_stmt *insert, const struct value *order, int month, const char *text) {
  sqlite3_bind_text(insert, 1, member(order, "customer")->string, -1, SQLITE_TRANSIENT);
  sqlite3_bind_int(insert, 2, month);
  sqlite3_bind_double(insert, 3, price_order(order));
  sqlite3_bind_int64(insert, 4, checksum(text));
  if (sqlite3_step(insert) != SQLITE_DONE) fail("an order was not stored");
  sqlite3_reset(insert);
}

int print_row(void *unused, int count, char **cells, char **names) {
  for (int i = 0; i < count; i++) printf("%s=%s%c", names[i], cells[i], i + 1 < count ? ' ' : '\n');
  return 0;
}

void execute(sqlite3 *database, const char *sql) {
  if (sqlite3_exec(database, sql, print_row, NULL, NULL)) fail(sqlite3_errmsg(database));
}

int main(void) {
  regex_t address;
  sqlite3 *database;
  sqlite3_stmt *insert;
  regcomp(&address, "^[a-z0-9.]+@[a-z]+(\\.[a-z]+)+$", REG_EXTENDED | REG_NOSUB);
  sqlite3_open(":memory:", &database);
  execute(database, "create table orders(customer, month, total, checksum);"
                    "create index by_customer on orders(customer)");
  sqlite3_prepare_v2(database, "insert into orders values (?, ?, ?, ?)", -1, &insert, NULL);
  for (int number = 0; number < ORDERS; number++) {
    struct text source = {0}, formatted = {0};
    invent_order(&source, number);
    const char *at = source.bytes;
    struct value *order = parse_value(&at);
    format_value(&formatted, order, 0);
    store_order(insert, order, check_order(order, &address), formatted.bytes);
    free_value(order);
    free(source.bytes);
    free(formatted.bytes);
  }
  execute(database, "select month, count(distinct customer), sum(checksum) from orders group by 1;"
                    "select customer, sum(total) from orders group by 1 order by 2 desc limit 5");
  printf("%ld\n", find_stock("glue no. 7")->sold);
  return 0;
}
