// Lets the JVM exit while other threads are inside Sluice.
//
// The JVM stops Java threads before it calls exit(), but not those in native code. exit() would
// then destroy oneDNN's tables and OpenMP's runtime under them.

#pragma once

namespace sluice::jni {

// Marks a call into the runtime. It must not span a call to the JVM, which never returns once the
// JVM has stopped. One that begins during exit() waits for the process to end.
class Busy {
 public:
  Busy();
  ~Busy();
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
};

// Has exit() give the calls in progress a moment to return, and otherwise end the process with no
// further clean-up. This comes ahead of the destructors of all statics that exist by now.
void GuardExit();

// oneDNN makes statics on first use, so their destructors would come ahead of that guard. In the
// jar it registers them with this in place of __cxa_atexit(), and they never run.
extern "C" int SluiceNeverDestroy(void (*destructor)(void*), void* object, void* library);

}  // namespace sluice::jni
