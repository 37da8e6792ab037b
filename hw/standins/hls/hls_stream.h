// Host stand-in for Vitis HLS's hls::stream. Reading an empty stream, which would hang the hardware, throws.
#pragma once

#include <deque>
#include <stdexcept>
#include <string>

namespace hls {

template <class T>
class stream {
 public:
  explicit stream(const char* name = "unnamed") : name_(name) {}
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;

  bool empty() const { return items_.empty(); }
  size_t size() const { return items_.size(); }
  void write(const T& item) { items_.push_back(item); }

  T read() {
    if (empty()) throw std::logic_error(std::string("read from the empty stream ") + name_);
    const T item = items_.front();
    items_.pop_front();
    return item;
  }

 private:
  const char* name_;
  std::deque<T> items_;
};

}  // namespace hls
