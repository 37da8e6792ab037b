#include "goldvec/golden/rtl/ddr.hpp"

#include "goldvec/hw/compiler/pl/cost.hpp"

namespace goldvec::rtl {

void Ddr::serve(std::span<Flow* const> flows) {
  if (!rate_) {
    for (Flow* flow : flows) flow->at_memory = flow->is_output ? flow->at_port : flow->beats;
    return;
  }
  credit_ += *rate_;
  for (size_t passed_over = 0; credit_ >= 1;) {
    turn_ = turn_ + 1 == flows.size() ? 0 : turn_ + 1;
    Flow& flow = *flows[turn_];
    if (!flow.wants_memory()) {
      if (++passed_over == flows.size()) credit_ = 0;
      continue;
    }
    const size_t segment = flow.descriptor_words / pl::kDescriptorWords;
    ++(segment < flow.segments.size() && flow.segments[segment] == flow.at_memory ? flow.descriptor_words
                                                                                  : flow.at_memory);
    credit_ -= 1;
    passed_over = 0;
  }
}

}  // namespace goldvec::rtl
