// Checks a stream of words against a goldvec `hex` export of the same bus width, and can dump them for `compare`.
// Raise `done` when the test is over: the simulation then ends with $finish, or with $fatal unless the file held
// data, all of it came, and all was right. A simulation that ends without `done` gets the same verdict.
module goldvec_checker #(
    parameter int BUS_BITS = 8,
    // From the manifest: the layer's channels and rows x columns, and the file's `tile`. If they are given, a layout's
    // padding is not compared.
    parameter int CHANNELS = 0,
    parameter int PIXELS = 0,
    parameter int TILE_PIXELS = 1,
    parameter int TILE_CHANNELS = 1,
    parameter int ELEMENT_BITS = 8,  // the file's `lane_bits`
    parameter int EVENTS = 1  // the file's `events`, if it has those and the geometry is given
) (
    input string expected_path,
    input string dump_path,  // "" for no dump
    input logic clk,
    input logic valid,
    input logic [BUS_BITS-1:0] data,
    input logic done
);
  localparam int Lanes = BUS_BITS / ELEMENT_BITS;
  localparam int Digits = (BUS_BITS + 3) / 4;
  localparam int Blocks = (CHANNELS + TILE_CHANNELS - 1) / TILE_CHANNELS;
  localparam int TiledSlots = (PIXELS + TILE_PIXELS - 1) / TILE_PIXELS * TILE_PIXELS * Blocks * TILE_CHANNELS;

  logic [BUS_BITS-1:0] expected[$];
  logic loaded = 0;
  logic concluded = 0;
  int dump = 0;
  int received = 0;
  int mismatches = 0;
  int event_slots = 1;  // each event begins a new word

  function automatic logic is_padding(int place);
    int slot = place % event_slots;
    int tile = slot / (TILE_PIXELS * TILE_CHANNELS);
    if (slot >= TiledSlots) return 0;
    return tile % Blocks * TILE_CHANNELS + slot % TILE_CHANNELS >= CHANNELS
        || tile / Blocks * TILE_PIXELS + slot / TILE_CHANNELS % TILE_PIXELS >= PIXELS;
  endfunction

  function automatic logic [ELEMENT_BITS-1:0] element(logic [BUS_BITS-1:0] word, int lane);
    return ELEMENT_BITS'(word >> (ELEMENT_BITS * lane));
  endfunction

  // %h alone would cut a wider word to fit, and would take x for a digit.
  function automatic logic is_bus_word(string token);
    for (int i = 0; i < token.len(); i++) begin
      if (!(token[i] inside {["0" : "9"], ["a" : "f"], ["A" : "F"]})) return 0;
    end
    return token.len() == Digits;
  endfunction

  // A wrong geometry would take data for padding, which an export writes as 0.
  function automatic logic geometry_fits();
    for (int slot = 0; slot < expected.size() * Lanes && TiledSlots > 0; slot++) begin
      logic is_data = slot % event_slots < TiledSlots && !is_padding(slot);
      if (!is_data && element(expected[slot/Lanes], slot % Lanes) != 0) return 0;
    end
    return TiledSlots <= event_slots && event_slots * EVENTS == expected.size() * Lanes;
  endfunction

  /* verilator lint_off BLKSEQ */
  function automatic void fail(string reason);
    concluded = 1;
    if (dump != 0) $fflush(dump);
    $fatal(1, "FAIL: %s", reason);
  endfunction

  function automatic void load();
    logic [4*Digits-1:0] word;
    string token;
    int file;
    loaded = 1;
    if (Lanes < 1 || EVENTS < 1) fail("BUS_BITS must be at least ELEMENT_BITS, and EVENTS at least 1");
    file = $fopen(expected_path, "r");
    if (file != 0) begin
      while ($fscanf(file, "%s", token) == 1) begin
        // Bits above the last lane are not compared, so the file must have none.
        if (is_bus_word(token) && $sscanf(token, "%h", word) == 1 && word >> (Lanes * ELEMENT_BITS) == 0)
          expected.push_back(BUS_BITS'(word));
        else fail($sformatf("%s holds %s, which is no word of %0d bits (BUS_BITS)", expected_path, token, BUS_BITS));
      end
      $fclose(file);
    end
    if (expected.size() == 0) fail({expected_path, " is missing or empty"});
    event_slots = expected.size() < EVENTS ? 1 : expected.size() / EVENTS * Lanes;
    if (!geometry_fits()) fail({expected_path, " does not fit the geometry; take that from the manifest"});
    if (dump_path != "") open_dump();
  endfunction

  function automatic void open_dump();
    int file;
    dump = $fopen(dump_path, "w");
    if (dump == 0) fail({dump_path, " cannot be written"});
    // Two paths may name one file, which only shows once it has been emptied.
    file = $fopen(expected_path, "r");
    if ($fgetc(file) == -1) begin
      foreach (expected[i]) $fdisplay(dump, "%h", expected[i]);
      fail("the dump would overwrite the expected words");
    end
    $fclose(file);
  endfunction

  function automatic void check();
    if (dump != 0) $fdisplay(dump, "%h", data);
    for (int lane = 0; lane < Lanes && received < expected.size(); lane++) begin
      logic [ELEMENT_BITS-1:0] wanted = element(expected[received], lane);
      // !== makes an unknown bit a mismatch.
      if (element(data, lane) !== wanted && !is_padding(received * Lanes + lane)) begin
        if (mismatches < 10) $display("word %0d, lane %0d: expected %h, got %h", received, lane, wanted, element(data, lane));
        mismatches++;
      end
    end
    received++;
  endfunction

  function automatic void conclude();
    string elements = ELEMENT_BITS == 8 ? string'("bytes") : string'("values");
    concluded = 1;
    if (dump != 0) $fflush(dump);
    if (!loaded) fail("the checker never saw a clock");
    else if (received != expected.size()) fail($sformatf("received %0d words, expected %0d", received, expected.size()));
    else if (mismatches != 0) fail($sformatf("%0d %s differ from %s", mismatches, elements, expected_path));
    else $display("PASS: %0d words match %s", received, expected_path);
  endfunction

  always @(posedge clk) begin
    if (!loaded) load();
    // Before the first word, the design may still be waiting for its reset.
    if (received > 0 && $isunknown(valid)) fail($sformatf("valid is unknown after word %0d", received - 1));
    if (valid) check();
    if (done) begin
      if (!concluded) conclude();
      $finish;
    end
  end

  final if (!concluded) conclude();
  /* verilator lint_on BLKSEQ */
endmodule
