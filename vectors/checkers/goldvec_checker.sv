// Checks a stream of words against a goldvec `hex` export of the same bus width, and can dump them for `compare`.
// Raise `done` when the test is over: the simulation then ends with $finish, or with $fatal unless the file held
// data, all of it came, and all was right.
module goldvec_checker #(
    parameter int BUS_BITS = 8,
    // From the manifest: the layer's channels and rows x columns, and the file's `tile`. If they are given, a layout's
    // padding is not compared.
    parameter int CHANNELS = 0,
    parameter int PIXELS = 0,
    parameter int TILE_PIXELS = 1,
    parameter int TILE_CHANNELS = 1
) (
    input string expected_path,
    input string dump_path,  // "" for no dump
    input logic clk,
    input logic valid,
    input logic [BUS_BITS-1:0] data,
    input logic done
);
  localparam int Bytes = BUS_BITS / 8;
  localparam int Blocks = (CHANNELS + TILE_CHANNELS - 1) / TILE_CHANNELS;

  logic [BUS_BITS-1:0] expected[$];
  logic loaded = 0;
  int dump = 0;
  int received = 0;
  int mismatches = 0;

  function automatic logic is_padding(int slot);
    int tile = slot / (TILE_PIXELS * TILE_CHANNELS);
    int first_pixel;
    if (CHANNELS == 0 || PIXELS == 0) return 0;
    first_pixel = tile / Blocks * TILE_PIXELS;
    return first_pixel < PIXELS && (tile % Blocks * TILE_CHANNELS + slot % TILE_CHANNELS >= CHANNELS
        || first_pixel + slot / TILE_CHANNELS % TILE_PIXELS >= PIXELS);
  endfunction

  /* verilator lint_off BLKSEQ */
  task automatic load();
    logic [BUS_BITS-1:0] word;
    int file;
    file = $fopen(expected_path, "r");
    if (file != 0) begin
      while ($fscanf(file, "%h", word) == 1) expected.push_back(word);
      $fclose(file);
    end
    if (expected.size() == 0) $fatal(1, "FAIL: %s is missing or empty", expected_path);
    if (dump_path != "") dump = $fopen(dump_path, "w");
    loaded = 1;
  endtask

  task automatic check();
    if (dump != 0) $fdisplay(dump, "%h", data);
    for (int i = 0; i < Bytes && received < expected.size(); i++) begin
      // !== makes an unknown bit a mismatch.
      if (data[8*i+:8] !== expected[received][8*i+:8] && !is_padding(received * Bytes + i)) begin
        if (mismatches < 10) $display("word %0d, byte %0d: expected %h, got %h", received, i, expected[received][8*i+:8], data[8*i+:8]);
        mismatches++;
      end
    end
    received++;
  endtask

  always @(posedge clk) begin
    if (!loaded) load();
    if (valid) check();
    if (done) begin
      if (dump != 0) $fclose(dump);
      if (received != expected.size()) $fatal(1, "FAIL: received %0d words, expected %0d", received, expected.size());
      else if (mismatches != 0) $fatal(1, "FAIL: %0d bytes differ from %s", mismatches, expected_path);
      else $display("PASS: %0d words match %s", received, expected_path);
      $finish;
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
