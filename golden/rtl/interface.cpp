#include "goldvec/golden/rtl/interface.hpp"

#include <set>

#include "goldvec/golden/rtl/layer_facts.hpp"
#include "goldvec/golden/support/table.hpp"
#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::rtl {
namespace {

using KeyReaders = std::vector<std::pair<std::string_view, std::function<void(const Json&)>>>;

/// Calls each key's reader, with the key in front of any error. A key that has none is rejected.
void read_keys(const Json& object, std::initializer_list<const char*> required, const KeyReaders& readers) {
  require(object.is_object(), "expected an object, not {}", printable(object.dump()));
  std::vector<std::string_view> known;
  for (const auto& reader : readers) known.push_back(reader.first);
  std::set<std::string_view> seen;
  for (const auto& item : object.items()) {
    const auto& [key, read] = readers[choose(known, item.key())];
    require(seen.insert(key).second, "{} is given twice", key);
    located(key, [&, &read = read] { read(item.value()); });
  }
  for (const char* key : required) require(seen.contains(key), "{} is missing", key);
}

/// One item need not be in a list.
void read_list(const Json& list, const std::function<void(const Json&)>& read) {
  if (!list.is_array()) return read(list);
  for (size_t i = 0; i < list.size(); ++i) located(fmt::format("item {}", i + 1), [&] { read(list[i]); });
}

void read_members(const Json& object, const std::function<void(const std::string&, const Json&)>& read) {
  require(object.is_object(), "expected an object, not {}", printable(object.dump()));
  for (const auto& item : object.items()) located(printable(item.key()), [&] { read(item.key(), item.value()); });
}

std::string as_text(const Json& value) {
  require(value.is_string(), "expected text, not {}", printable(value.dump()));
  return std::string(trim(value.get_ref<const std::string&>()));
}

std::string as_identifier(const Json& value) {
  std::string name = as_text(value);
  require(is_identifier(name), "'{}' is not a Verilog name", printable(name));
  return name;
}

bool as_flag(const Json& value) {
  require(value.is_boolean(), "expected true or false, not {}", printable(value.dump()));
  return value.get<bool>();
}

/// JSON has no hexadecimal numbers, so they come as text.
int64_t as_integer(const Json& value, int64_t lowest, int64_t highest) {
  const std::string text = value.is_string() ? lower(as_text(value)) : value.dump();
  double number = 0;
  if (text.starts_with("0x")) {
    uint32_t bits = 0;
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
    require(error == std::errc{} && end == text.data() + text.size(), "'{}' is not a 32-bit number", printable(text));
    number = bits;
  } else {
    number = parse_number<double>(text);
  }
  require(
      number == std::floor(number) && number >= static_cast<double>(lowest) && number <= static_cast<double>(highest),
      "{} is not a whole number in {}..{}", printable(text), lowest, highest);
  return static_cast<int64_t>(number);
}

uint32_t as_offset(const Json& value) {
  const int64_t offset = as_integer(value, 0, UINT32_MAX);
  require(offset % 4 == 0, "{:#x} is not a multiple of 4", offset);
  return static_cast<uint32_t>(offset);
}

/// A number or the name of a fact, in a field of `bits`. A negative one is in two's complement.
Quantity as_field(const Json& value, int bits) {
  const int64_t lowest = -(int64_t{1} << (bits - 1));
  const int64_t highest = (int64_t{1} << bits) - 1;
  if (!value.is_string() || !is_identifier(as_text(value))) {
    const auto number = static_cast<uint32_t>(as_integer(value, lowest, highest) & highest);
    return [number](const Model&, const Layer&) { return number; };
  }
  return [=, fact = find_row(layer_facts(), as_text(value))](const Model& model, const Layer& layer) {
    const int64_t number = fact.of(model, layer);
    if (number < lowest || number > highest)
      throw compiler::Unsupported(fmt::format("its {} of {} does not fit in {} bits", fact.name, number, bits));
    return static_cast<uint32_t>(number & highest);
  };
}

/// One field, or several by their first bits. Each reaches up to the next.
Quantity as_quantity(const Json& value) {
  if (!value.is_object()) return as_field(value, 32);
  std::map<int, Json, std::greater<>> by_bit;
  read_members(value, [&](const std::string& key, const Json& field) {
    require(by_bit.emplace(static_cast<int>(as_integer(key, 0, 31)), field).second, "that bit is given twice");
  });
  std::vector<std::pair<int, Quantity>> fields;
  for (const auto& entry : by_bit) {
    const int bits = (fields.empty() ? 32 : fields.back().first) - entry.first;
    fields.emplace_back(entry.first,
                        located(std::to_string(entry.first), [&] { return as_field(entry.second, bits); }));
  }
  return [fields](const Model& model, const Layer& layer) {
    uint32_t word = 0;
    for (const auto& [first_bit, field] : fields) word |= field(model, layer) << first_bit;
    return word;
  };
}

std::optional<pl::RegisterWrite> as_register_bits(const Json& value) {
  if (value.is_null()) return std::nullopt;
  pl::RegisterWrite bits{};
  read_keys(value, {"offset", "value"},
            {{"offset", [&](const Json& v) { bits.offset = as_offset(v); }},
             {"value", [&](const Json& v) { bits.value = static_cast<uint32_t>(as_integer(v, 0, UINT32_MAX)); }}});
  return bits;
}

KeyReaders element_keys(Cargo& cargo) {
  return {{"layout", [&](const Json& v) { cargo.layout = Layout::parse(as_text(v)); }},
          {"bits", [&](const Json& v) { cargo.bits = static_cast<int>(as_integer(v, 1, 64)); }}};
}

Cargo as_cargo(const Json& value) {
  Cargo cargo;
  KeyReaders keys = element_keys(cargo);
  keys.emplace_back("array", [&](const Json& v) { cargo.kind = parse_name<Cargo::Kind>(as_text(v)); });
  value.is_object() ? read_keys(value, {"array"}, keys) : keys.back().second(value);
  return cargo;
}

void read_input_stream(const Json& value, Interface& design) {
  std::vector<Cargo>& cargo = design.inputs.emplace_back();
  std::vector<std::string>& ports = design.wiring.inputs;
  read_keys(
      value, {"port", "send"},
      {{"port",
        [&](const Json& v) {
          const std::string port = as_identifier(v);
          require(std::none_of(ports.begin(), ports.end(),
                               [&](const std::string& other) { return lower(other) == lower(port); }),
                  "{} is given twice", port);
          ports.push_back(port);
        }},
       {"send", [&](const Json& v) { read_list(v, [&](const Json& item) { cargo.push_back(as_cargo(item)); }); }}});
}

void read_output_stream(const Json& value, Interface& design) {
  KeyReaders keys = element_keys(design.output);
  keys.emplace_back("port", [&](const Json& v) { design.wiring.output = as_identifier(v); });
  keys.emplace_back("tlast", [&](const Json& v) { design.wiring.output_has_last = as_flag(v); });
  read_keys(value, {"port"}, keys);
}

void read_register_write(const Json& value, Interface& design) {
  auto& write = design.writes.emplace_back();
  read_keys(value, {"offset", "value"},
            {{"offset", [&](const Json& v) { write.first = as_offset(v); }},
             {"value", [&](const Json& v) { write.second = as_quantity(v); }}});
}

Interface as_interface(const Json& file) {
  Interface design;
  Wiring& wiring = design.wiring;
  bool uses_control = false;
  const auto each = [](auto read) { return [read](const Json& list) { read_list(list, read); }; };
  const auto members = [](auto read) { return [read](const Json& object) { read_members(object, read); }; };
  const auto control_bits = [&](std::optional<pl::RegisterWrite>& bits) {
    return [&](const Json& v) {
      bits = as_register_bits(v);
      uses_control = uses_control || bits;
    };
  };
  read_keys(file, {"inputs", "output"},
            {{"top", [&](const Json& v) { design.sources.top = as_identifier(v); }},
             {"sources", each([&](const Json& v) { design.sources.files.push_back(as_text(v)); })},
             {"parameters", members([&](const std::string& name, const Json& v) {
                design.sources.parameters[as_identifier(name)] = as_integer(v, INT32_MIN, INT32_MAX);
              })},
             {"ops", each([&](const Json& v) { design.ops.push_back(&find_operator(as_text(v))); })},
             {"layers", each([&](const Json& v) {
                design.layers.push_back(v.is_number() ? std::to_string(as_integer(v, 0, INT32_MAX)) : as_text(v));
              })},
             {"clock", [&](const Json& v) { wiring.clock = as_identifier(v); }},
             {"reset", [&](const Json& v) { wiring.reset = as_identifier(v); }},
             {"reset_active",
              [&](const Json& v) { wiring.reset_is_low = choose(name_list("low", "high"), as_text(v)) == 0; }},
             {"pins", members([&](const std::string& name, const Json& v) {
                design.pins[as_identifier(name)] = as_quantity(v);
              })},
             {"control", [&](const Json& v) { wiring.control = v.is_null() ? "" : as_identifier(v); }},
             {"writes", each([&](const Json& v) { read_register_write(v, design); })},
             {"start", control_bits(wiring.start)},
             {"done", control_bits(wiring.done)},
             {"inputs", each([&](const Json& v) { read_input_stream(v, design); })},
             {"output", [&](const Json& v) { read_output_stream(v, design); }}});
  require(design.ops.empty() != design.layers.empty(), "give either ops or layers, to say what the design runs");
  if (wiring.control.empty()) {
    require(!uses_control && design.writes.empty(), "writes, start and done need a control port");
    wiring.start = wiring.done = std::nullopt;
  }
  return design;
}

/// The library would keep the last of two equal keys without a word.
Json parse_strictly(const std::string& text) {
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    require(depth < 16, "it is nested too deeply");
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key)
      require(open_objects.back().insert(parsed.get<std::string>()).second, "{} is given twice",
              printable(parsed.dump()));
    return true;
  };
  try {
    return Json::parse(without_byte_order_mark(text), watch, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    reject("{}", message.substr(message.find(' ') + 1));
  }
}

}  // namespace

Interface read_interface(const fs::path& path) {
  const std::string text = read_file(path, 1 << 20);
  Interface design = located(path.string(), [&] { return as_interface(parse_strictly(text)); });
  design.sources.folder = path.has_parent_path() ? path.parent_path() : ".";
  return design;
}

}  // namespace goldvec::rtl
