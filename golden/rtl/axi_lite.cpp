#include "goldvec/golden/rtl/axi_lite.hpp"

namespace goldvec::rtl {

LiteMaster::Channel LiteMaster::connect(const Simulation& simulation, const std::string& name, bool is_request,
                                        Stalls stalls) {
  return {simulation.wire(name + "VALID", is_request ? Direction::input : Direction::output),
          simulation.wire(name + "READY", is_request ? Direction::output : Direction::input), stalls};
}

LiteMaster::LiteMaster(const Simulation& simulation, const std::string& prefix, int stall_percent, uint64_t seed)
    : write_address_(connect(simulation, prefix + "_AW", true, {stall_percent, seed, 0})),
      write_data_(connect(simulation, prefix + "_W", true, {stall_percent, seed, 1})),
      write_response_(connect(simulation, prefix + "_B", false, {stall_percent, seed, 2})),
      read_address_(connect(simulation, prefix + "_AR", true, {stall_percent, seed, 3})),
      read_data_(connect(simulation, prefix + "_R", false, {stall_percent, seed, 4})),
      awaddr_(simulation.port(prefix + "_AWADDR", Direction::input)),
      wdata_(simulation.port(prefix + "_WDATA", Direction::input)),
      bresp_(simulation.optional_port(prefix + "_BRESP", Direction::output)),
      araddr_(simulation.port(prefix + "_ARADDR", Direction::input)),
      rdata_(simulation.port(prefix + "_RDATA", Direction::output)),
      rresp_(simulation.optional_port(prefix + "_RRESP", Direction::output)),
      write_rule_(write_response_.valid, write_response_.ready, {bresp_}),
      read_rule_(read_data_.valid, read_data_.ready, {rdata_, rresp_}) {
  require(wdata_.bits() == 32, "{} has {} bits, not 32", wdata_.name(), wdata_.bits());
  simulation.optional_port(prefix + "_WSTRB", Direction::input).set_ones(4);
}

void LiteMaster::begin_write(uint32_t offset, uint32_t value) {
  offset_ = offset;
  written_ = value;
  write_address_.due = write_data_.due = write_response_.due = true;
}

void LiteMaster::begin_read(uint32_t offset) {
  offset_ = offset;
  read_address_.due = read_data_.due = true;
}

void LiteMaster::drive() {
  // A payload is there only while it is valid, so a design that reads it at another time goes wrong.
  const auto request = [](Channel& channel, const Port& payload, uint32_t value) {
    const bool was_valid = channel.valid.is_high();
    channel.valid.set(channel.due && (was_valid || !channel.stalls.next()));
    if (channel.valid.is_high() != was_valid) was_valid ? payload.set_ones(32) : payload.set_number(value);
  };
  request(write_address_, awaddr_, offset_);
  request(write_data_, wdata_, written_);
  request(read_address_, araddr_, offset_);
  for (Channel* channel : {&write_response_, &read_data_}) channel->ready.set(channel->due && !channel->stalls.next());
}

void LiteMaster::take_response(Channel& channel, HoldRule& rule, Port status, bool requested) {
  if (channel.valid.is_high() && !(channel.due && requested))
    violation("{} rose before the request that it answers had been taken", channel.valid.name());
  if (!rule.sample()) return;
  if (status.number() != 0) violation("{} is {}, not OKAY, for offset {:#x}", status.name(), status.number(), offset_);
  channel.due = false;
  value_ = rdata_.number();
}

void LiteMaster::sample() {
  take_response(write_response_, write_rule_, bresp_, !write_address_.due && !write_data_.due);
  take_response(read_data_, read_rule_, rresp_, !read_address_.due);
  for (Channel* channel : {&write_address_, &write_data_, &read_address_}) {
    if (channel->valid.is_high() && channel->ready.is_high()) channel->due = false;
  }
}

bool LiteMaster::waits() const {
  const auto offered = [](const Channel& channel) { return !channel.due || channel.valid.is_high(); };
  const auto awaited = [](const Channel& channel) { return !channel.due || channel.ready.is_high(); };
  return offered(write_address_) && offered(write_data_) && offered(read_address_) && awaited(write_response_) &&
         awaited(read_data_);
}

std::string LiteMaster::state() const {
  const Port& stuck = write_address_.due    ? write_address_.ready
                      : write_data_.due     ? write_data_.ready
                      : write_response_.due ? write_response_.valid
                      : read_address_.due   ? read_address_.ready
                                            : read_data_.valid;
  return fmt::format("{} stays low in {} offset {:#x}", stuck.name(), write_response_.due ? "a write to" : "a read of",
                     offset_);
}

}  // namespace goldvec::rtl
