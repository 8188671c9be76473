// The native methods of java/galley/Loader.java.
//
// A stock JVM has loaded an older libstdc++ and zlib than the engine needs. So the engine gets a namespace of its own,
// in which all libraries are loaded anew, the C library too. The two C libraries would mix up their data for a thread
// that they shared, so each thread belongs to one side.
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "rendezvous.h"

static struct galley_door* door;
static char library[4096];
static char failure[4096];
static sem_t has_opened;
static volatile sig_atomic_t caught_signal;

static void await(sem_t* semaphore) {
  while (sem_wait(semaphore) != 0) {
  }
}

/// Takes the place of the rest of `exit`, which would destroy the engine's objects under its threads.
static void end_process(int code, void* unused) {
  (void)unused;
  fflush(NULL);
  // Dying of the signal tells a shell or a scheduler that the run was stopped, and did not fail.
  if (code != 0 && caught_signal != 0) kill(getpid(), caught_signal);
  _exit(code);
}

/// Constructors of the engine's side have run on this thread, so it must never end.
static void* open_engine(void* unused) {
  // The engine's threads inherit this, which keeps the JVM's handlers off them.
  sigset_t blocked;
  sigfillset(&blocked);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);

  void* const engine = dlmopen(LM_ID_NEWLM, library, RTLD_NOW);
  struct galley_door* (*const entry)(void) = engine ? dlsym(engine, "galley_open_door") : NULL;
  if (entry) door = entry();
  if (!door) snprintf(failure, sizeof failure, "%s", entry ? "cannot start a thread" : dlerror());
  sem_post(&has_opened);
  for (;;) pause();
  return unused;
}

static jbyteArray array_of(JNIEnv* java, struct galley_part part) {
  jbyteArray array = (*java)->NewByteArray(java, part.size > INT32_MAX ? INT32_MAX : (jsize)part.size);
  if (array) (*java)->SetByteArrayRegion(java, array, 0, (jsize)part.size, (const jbyte*)part.data);
  return array;
}

JNIEXPORT jbyteArray JNICALL Java_galley_Loader_open(JNIEnv* java, jclass class, jbyteArray path) {
  const jsize size = (*java)->GetArrayLength(java, path);
  memset(library, 0, sizeof library);
  if (size < (jsize)sizeof library) (*java)->GetByteArrayRegion(java, path, 0, size, (jbyte*)library);
  sem_init(&has_opened, 0, 0);
  pthread_t thread;
  const int refusal = pthread_create(&thread, NULL, open_engine, NULL);
  if (refusal == 0) await(&has_opened);
  if (door) {
    on_exit(end_process, NULL);
    return NULL;
  }
  const char* const why = refusal == 0 ? failure : strerror(refusal);
  return array_of(java, (struct galley_part){why, strlen(why)});
}

JNIEXPORT struct galley_line* JNICALL Java_galley_Loader_take(JNIEnv* java, jclass class) {
  await(&door->has_line);
  struct galley_line* const line = door->line;
  sem_post(&door->is_empty);
  return line;
}

JNIEXPORT void JNICALL Java_galley_Loader_send(JNIEnv* java, jclass class, struct galley_line* line,
                                               jobjectArray message) {
  const jsize count = (*java)->GetArrayLength(java, message);
  size_t bytes = count * sizeof(struct galley_part);
  for (jsize at = 0; at < count; ++at) {
    jbyteArray part = (*java)->GetObjectArrayElement(java, message, at);
    bytes += (*java)->GetArrayLength(java, part);
    (*java)->DeleteLocalRef(java, part);
  }
  free(line->javas_memory);
  struct galley_part* const parts = line->javas_memory = count > 0 ? malloc(bytes) : NULL;
  if (count > 0 && !parts) {
    (*java)->ThrowNew(java, (*java)->FindClass(java, "java/lang/OutOfMemoryError"), "no memory outside of the heap");
    return;
  }
  size_t used = count * sizeof(struct galley_part);
  for (jsize at = 0; at < count; ++at) {
    jbyteArray part = (*java)->GetObjectArrayElement(java, message, at);
    const jsize size = (*java)->GetArrayLength(java, part);
    (*java)->GetByteArrayRegion(java, part, 0, size, (jbyte*)parts + used);
    (*java)->DeleteLocalRef(java, part);
    parts[at] = (struct galley_part){(const char*)parts + used, size};
    used += size;
  }
  line->parts = parts;
  line->count = count;
  sem_post(&line->engines_turn);
}

JNIEXPORT jobjectArray JNICALL Java_galley_Loader_receive(JNIEnv* java, jclass class, struct galley_line* line,
                                                          jint milliseconds) {
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  const long nanoseconds = end.tv_nsec + milliseconds * 1000000L;
  end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  if (sem_clockwait(&line->javas_turn, CLOCK_MONOTONIC, &end) != 0) return NULL;

  jobjectArray message = (*java)->NewObjectArray(java, (jsize)line->count, (*java)->FindClass(java, "[B"), NULL);
  for (size_t at = 0; message && at < line->count; ++at) {
    jbyteArray part = array_of(java, line->parts[at]);
    if (part) (*java)->SetObjectArrayElement(java, message, (jsize)at, part);
    if (!part) message = NULL;
    (*java)->DeleteLocalRef(java, part);
  }
  // Java is out of memory, and the message is still to be received.
  if (!message) sem_post(&line->javas_turn);
  return message;
}

static void note_signal(int signal) { caught_signal = signal; }

JNIEXPORT void JNICALL Java_galley_Loader_catchSignals(JNIEnv* java, jclass class) {
  const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  // Under nohup a hangup is ignored from the start, and must stay so.
  struct sigaction hangup;
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL);
}

JNIEXPORT jboolean JNICALL Java_galley_Loader_hasCaughtSignal(JNIEnv* java, jclass class) { return caught_signal != 0; }
