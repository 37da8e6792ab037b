// Moving tiles on and off the chip. Ports use ap_uint; the inside uses native integers, which synthesise as well and
// simulate many times faster.
#pragma once

#include "accelerator.hpp"
#include "config.hpp"
#include "registers.hpp"

namespace goldvec {
namespace pl {

inline uint64_t receive(Stream& stream) { return stream.read().data.to_uint64(); }

inline void send(Stream& stream, uint64_t word, bool last) {
  Beat beat;
  beat.data = word;
  beat.keep = 0xFF;
  beat.strb = 0xFF;
  beat.last = last ? 1 : 0;
  stream.write(beat);
}

inline int8_t byte_of(uint64_t word, int lane) { return static_cast<int8_t>(word >> (8 * lane)); }

inline uint64_t at_lane(int byte, int lane) { return static_cast<uint64_t>(byte & 0xFF) << (8 * lane); }

inline uint64_t in_every_lane(int byte) {
  const uint64_t pair = at_lane(byte, 0) | at_lane(byte, 1);
  return pair | pair << 16 | pair << 32 | pair << 48;
}

/// The datapath is signed. Flipping the top bit of an unsigned byte subtracts 128, which the compiler allows for.
inline uint64_t sign_flip(const Registers& registers) {
  return registers[kInputUnsigned] != 0 ? 0x8080808080808080 : 0;
}

inline int tile_pixels(const Registers& registers) { return registers[kOutputRows] * registers[kOutputColumns]; }

inline void load_cells(Stream& pixels, const Registers& registers, uint64_t cells[kTileCells]) {
  const int count = registers[kInputRows] * registers[kInputColumns];
  for (int i = 0; i < count; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kTileCells
#pragma HLS PIPELINE II = 1
    cells[i] = receive(pixels) ^ sign_flip(registers);
  }
}

/// Walks one kernel tap over the tile's output pixels, in row order.
class TapWalk {
 public:
  TapWalk(const Registers& registers, int ky, int kx)
      : registers_(registers), first_x_(kx - registers[kPadLeft]), y_(ky - registers[kPadTop]), x_(first_x_) {}

  /// The cell under the tap for the next pixel. Padding is made here and never transferred.
  uint64_t next(const uint64_t cells[kTileCells]) {
#pragma HLS INLINE
    const bool inside = y_ >= 0 && y_ < registers_[kInputRows] && x_ >= 0 && x_ < registers_[kInputColumns];
    const uint64_t word = inside ? cells[y_ * registers_[kInputColumns] + x_]
                                 : in_every_lane(registers_[kPadByte]) ^ sign_flip(registers_);
    x_ += registers_[kStrideX];
    if (++column_ == registers_[kOutputColumns]) {
      column_ = 0;
      x_ = first_x_;
      y_ += registers_[kStrideY];
    }
    return word;
  }

 private:
  Registers registers_;
  int first_x_;
  int y_;
  int x_;
  int column_ = 0;
};

}  // namespace pl
}  // namespace goldvec
