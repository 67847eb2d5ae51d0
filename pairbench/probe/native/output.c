#include "output.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

/* The size of the stdout pipe: the most that an unprivileged process may ask for. A program seldom
 * blocks on so large a pipe. */
#define PIPE_BYTES (1 << 20)
/* How many chunks are drained after the child has ended. A descendant may write for ever. */
#define MAX_FINAL_CHUNKS 256

static int null_device;

void prepare_for_output(void) {
  null_device = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (null_device < 0) die("/dev/null");
}

bool open_output(struct output *output, const struct job *job, struct result *result) {
  *output = (struct output){.job = job, .result = result, .sink = null_device};
  if (*job->capture) {
    output->sink = open(job->capture, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output->sink < 0) return false;
  }
  /* The launcher keeps the write ends open too, so the only wake-up at the end is the exit. */
  open_pipe(output->out);
  open_pipe(output->err);
  fcntl(output->out[0], F_SETFL, O_NONBLOCK);
  fcntl(output->err[0], F_SETFL, O_NONBLOCK);
#ifdef __linux__
  fcntl(output->out[0], F_SETPIPE_SZ, PIPE_BYTES);
#endif
  return true;
}

static bool awaits_line(const struct output *output) {
  return *output->job->until && !output->ready_on;
}

/* Reads from one pipe, and returns how many of the bytes count. Those after the line that matches
 * `until` do not, as they are no part of the run. */
static ssize_t read_chunk(struct output *output, enum stream stream, char *into, size_t room) {
  ssize_t size = read(stream == STDOUT_STREAM ? output->out[0] : output->err[0], into, room);
  ssize_t wanted = size > 0 && awaits_line(output) ? find_line(stream, into, size) : 0;
  if (wanted) output->ready_on = stream;
  return wanted ? wanted : size;
}

/* Moves one chunk of stdout to the file `to`, and returns its size. */
static ssize_t move_stdout(struct output *output, int to) {
  if (output->ready_on == STDOUT_STREAM) return 0;
#ifdef __linux__
  if (to == null_device && !awaits_line(output)) {
    ssize_t moved = splice(output->out[0], NULL, to, NULL, PIPE_BYTES, SPLICE_F_NONBLOCK);
    if (moved >= 0 || errno == EAGAIN) return moved; /* A sandbox may refuse the call. */
  }
#endif
  static char buffer[CHUNK_BYTES];
  ssize_t size = read_chunk(output, STDOUT_STREAM, buffer, sizeof buffer);
  for (ssize_t done = 0, count; done < size; done += count) {
    count = write(to, buffer + done, (size_t)(size - done));
    if (count < 0) die("cannot keep the program's output");
  }
  return size;
}

bool drain_stdout(struct output *output) {
  struct result *result = output->result;
  if (result->stdout_bytes == 0) output->first_byte_at = now();
  int sink = result->stdout_bytes < output->job->capture_limit ? output->sink : null_device;
  ssize_t size = move_stdout(output, sink);
  if (size > 0) result->stdout_bytes += size;
  return size > 0;
}

bool drain_stderr(struct output *output) {
  int pending = 0;
  ioctl(output->err[0], FIONREAD, &pending);
  if (pending <= 0) return false;
  char chunk[TAIL_BYTES];
  struct result *result = output->result;
#ifdef __linux__
  if (pending > TAIL_BYTES && result->start_size == START_BYTES && !awaits_line(output)) {
    size_t surplus = (size_t)pending - TAIL_BYTES;
    splice(output->err[0], NULL, null_device, NULL, surplus, SPLICE_F_NONBLOCK);
  }
#endif
  ssize_t size = read_chunk(output, STDERR_STREAM, chunk, sizeof chunk);
  if (size <= 0) return false;
  for (ssize_t i = 0; i < size && result->start_size < START_BYTES; i++) {
    result->start[result->start_size++] = chunk[i];
  }
  int64_t kept = min(result->tail_size, TAIL_BYTES - size);
  memmove(result->tail, result->tail + result->tail_size - kept, (size_t)kept);
  memcpy(result->tail + kept, chunk, (size_t)size);
  result->tail_size = kept + size;
  return true;
}

bool drain_output(struct output *output) {
  bool had_stdout = drain_stdout(output);
  return drain_stderr(output) || had_stdout;
}

void drain_until_ready(struct output *output) {
  for (int i = 0; i < MAX_FINAL_CHUNKS && awaits_line(output) && drain_output(output);) i++;
}

void close_output(struct output *output) {
  for (int i = 0; i < MAX_FINAL_CHUNKS && drain_output(output);) i++;
  for (int end = 0; end < 2; end++) {
    close(output->out[end]);
    close(output->err[end]);
  }
  if (output->sink != null_device) close(output->sink);
}
