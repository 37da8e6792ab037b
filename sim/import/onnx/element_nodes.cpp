// The ONNX operators that work element by element. A table's entry can lie very near a tie, so each function takes the
// float32 steps that ONNX Runtime's x86 kernel takes.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

/// The coefficients start with that of the highest power.
float polynomial(float x, std::initializer_list<float> coefficients) {
  float sum = 0;
  for (const float coefficient : coefficients) sum = std::fma(sum, x, coefficient);
  return sum;
}

float rational_logistic(float given) {
  const float x = std::clamp(given, -18.0F, 18.0F);
  const float odd = polynomial(x * x, {4.37031012579801e-11F, 1.15627324459942e-07F, 6.08574864600143e-05F,
                                       8.51377133304701e-03F, 2.48287947061529e-01F});
  const float even = polynomial(x * x, {6.10247389755681e-13F, 5.76102136993427e-09F, 6.29106785017040e-06F,
                                        1.70198817374094e-03F, 1.16817656904453e-01F, 9.93151921023180e-01F});
  return std::max(odd * x / even + 0.5F, 0.0F);
}

float rational_tanh(float given) {
  const float x = std::clamp(given, -9.0F, 9.0F);
  const float odd =
      polynomial(x * x, {-2.76076847742355e-16F, 2.00018790482477e-13F, -8.60467152213735e-11F, 5.12229709037114e-08F,
                         1.48572235717979e-05F, 6.37261928875436e-04F, 4.89352455891786e-03F});
  const float even =
      polynomial(x * x, {1.19825839466702e-06F, 1.18534705686654e-04F, 2.26843463243900e-03F, 4.89352518554385e-03F});
  return odd * x / even;
}

float ramp(float x, float alpha = 1.0F / 6, float beta = 0.5F) { return std::clamp(x * alpha + beta, 0.0F, 1.0F); }

Item each(const Call& call, const Operation& operation) { return compute_each(call.importer, operation, call.item(0)); }

template <Operation::Kind kKind>
Item pair_node(const Call& call) {
  require(call.items.size() == 2, "it must have two inputs");
  return compute_pair(call.importer, {kKind}, call.item(0), call.item(1));
}

/// Sum, Max and Min take any number of inputs.
template <Operation::Kind kKind>
Item chain_node(const Call& call) {
  Item result = call.item(0);
  for (size_t i = 1; i < call.items.size(); ++i) {
    const Item& next = call.item(i);
    const bool is_first_constant = std::holds_alternative<Constant>(result);
    const auto* limit = std::get_if<Constant>(is_first_constant ? &result : &next);
    const Item& other = is_first_constant ? next : result;
    if (kKind == Operation::Kind::add || limit == nullptr || limit->values.size() != 1 ||
        limit->dims.size() > dims_of(other).size()) {
      result = compute_pair(call.importer, {kKind}, result, next);
      continue;
    }
    const auto value = static_cast<float>(limit->only());
    const bool is_lower = kKind == Operation::Kind::maximum;
    result = compute_each(call.importer, Operation::between(is_lower ? value : -INFINITY, is_lower ? INFINITY : value),
                          other);
  }
  return result;
}

Item leaky_node(const Call& call) {
  if (call.has(1) && (!call.is_constant(1) || !all_equal(call.constant(1).real().values)))
    return pair_node<Operation::Kind::leak>(call);
  const float slope =
      call.has(1) ? static_cast<float>(call.constant(1).real().values.at(0)) : call.real("alpha", 0.01F);
  return each(call, slope == 0 ? Operation::between(0, INFINITY) : Operation::of(Activation::leaky, slope));
}

Item clip_node(const Call& call) {
  const auto limit = [&](const char* name, size_t input, float usual) {
    const Constant given = call.numbers(name, input);
    return given.values.empty() || std::abs(given.only()) >= std::numeric_limits<float>::max()
               ? usual
               : static_cast<float>(given.only());
  };
  return each(call, Operation::between(limit("min", 1, -INFINITY), limit("max", 2, INFINITY)));
}

Item hard_sigmoid_node(const Call& call) {
  const float alpha = call.real("alpha", 0.2F);
  const float beta = call.real("beta", 0.5F);
  if (std::abs(alpha * 6 - 1) < 1e-3 && beta == 0.5)
    return each(call, Operation::of(Activation::hard_sigmoid, [=](float x) { return ramp(x, alpha, beta); }));
  Importer& importer = call.importer;
  const Item scaled = compute_pair(importer, {Operation::Kind::multiply}, call.item(0), Constant::scalar(alpha));
  const Item raised = compute_pair(importer, {Operation::Kind::add}, scaled, Constant::scalar(beta));
  return compute_each(importer, Operation::between(0, 1), raised);
}

Item swish_node(const Call& call) {
  const float alpha = call.real("alpha", 1);
  const auto curve = [=](float x) { return x * rational_logistic(alpha * x); };
  return each(call, alpha == 1 ? Operation::of(Activation::swish, curve) : Operation::named("swish", curve));
}

template <bool kScaled>
Item elu_node(const Call& call) {
  const float alpha = call.real("alpha", kScaled ? static_cast<float>(kSeluAlpha) : 1);
  const float gamma = call.real("gamma", kScaled ? static_cast<float>(kSeluGamma) : 1);
  return each(call, Operation::named(kScaled ? "selu" : "elu", [=](float x) {
                return gamma * (x > 0 ? x : alpha * (static_cast<float>(portable::exp(x)) - 1));
              }));
}

Item gelu_node(const Call& call) {
  if (call.text("approximate", "none") == "none") return each(call, Operation::of(Activation::gelu));
  return each(call, Operation::named("gelu", gelu_by_tanh));
}

template <Activation kActivation>
Item activation_node(const Call& call) {
  return each(call, Operation::of(kActivation));
}

/// A constant may be an integer that no float holds.
template <double (*kFunction)(double)>
Item function_node(const Call& call) {
  if (call.is_constant(0))
    return combined(call.constant(0), Constant::scalar(0), [](double x, double) { return kFunction(x); });
  return each(call, Operation::named(lower(call.node.op_type()),
                                     [](float x) { return static_cast<float>(kFunction(double{x})); }));
}

double sign_of(double x) { return x == 0 ? 0 : std::copysign(1, x); }
double reciprocal_of(double x) { return 1 / x; }
double logarithm_of(double x) { return x > 0 ? portable::log(x) : x == 0 ? -INFINITY : NAN; }

}  // namespace

const Handlers& element_handlers() {
  using Kind = Operation::Kind;
  static const Handlers handlers{
      {"Add", pair_node<Kind::add>},
      {"Sub", pair_node<Kind::subtract>},
      {"Mul", pair_node<Kind::multiply>},
      {"Div", pair_node<Kind::divide>},
      {"Pow", pair_node<Kind::power>},
      {"Sum", chain_node<Kind::add>},
      {"Max", chain_node<Kind::maximum>},
      {"Min", chain_node<Kind::minimum>},
      {"Neg",
       [](const Call& call) {
         return compute_pair(call.importer, {Kind::multiply}, call.item(0), Constant::scalar(-1));
       }},
      {"Relu", [](const Call& call) { return each(call, Operation::between(0, INFINITY)); }},
      {"LeakyRelu", leaky_node},
      {"PRelu", leaky_node},
      {"Clip", clip_node},
      {"Sigmoid", [](const Call& call) { return each(call, Operation::of(Activation::logistic, rational_logistic)); }},
      {"Tanh", [](const Call& call) { return each(call, Operation::of(Activation::tanh, rational_tanh)); }},
      {"HardSigmoid", hard_sigmoid_node},
      {"HardSwish",
       [](const Call& call) {
         return each(call, Operation::of(Activation::hard_swish, [](float x) { return x * ramp(x); }));
       }},
      {"Swish", swish_node},
      {"Mish", activation_node<Activation::mish>},
      {"Softplus", activation_node<Activation::softplus>},
      {"Elu", elu_node<false>},
      {"Selu", elu_node<true>},
      {"Gelu", gelu_node},
      {"Abs", function_node<std::fabs>},
      {"Sign", function_node<sign_of>},
      {"Floor", function_node<std::floor>},
      {"Ceil", function_node<std::ceil>},
      {"Round", function_node<std::nearbyint>},
      {"Sqrt", function_node<std::sqrt>},
      {"Reciprocal", function_node<reciprocal_of>},
      {"Exp", function_node<portable::exp>},
      {"Log", function_node<logarithm_of>},
      {"Erf", function_node<portable::erf>},
  };
  return handlers;
}

}  // namespace goldvec::importing
