#pragma once

#include <unistd.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

namespace voxweld::scan_io {

/// An open file or connection, which threads use in turns. A forked child opens its own, since it
/// would share its parent's place in it.
template <class T>
class PerProcess {
 public:
  explicit PerProcess(std::function<std::unique_ptr<T>()> open) : open_(std::move(open)) {}
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (slot_.load()->process == getpid()) delete slot_.load();
  }

  template <class Work>
  void use(const Work& work) {
    if (Slot* inherited = slot_; inherited->process != getpid()) {
      auto own = std::make_unique<Slot>();
      if (slot_.compare_exchange_strong(inherited, own.get())) std::ignore = own.release();
    }
    Slot& slot = *slot_;
    const std::lock_guard lock(slot.mutex);
    if (!slot.value) slot.value = open_();
    work(*slot.value);
  }

 private:
  struct Slot {
    pid_t process = getpid();
    std::mutex mutex;
    std::unique_ptr<T> value;
  };

  std::function<std::unique_ptr<T>()> open_;
  std::atomic<Slot*> slot_ = new Slot;
};

}  // namespace voxweld::scan_io
