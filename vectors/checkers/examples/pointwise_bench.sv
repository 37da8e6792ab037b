// A SystemVerilog test bench around a small 1x1 convolution, for the demo's layer 011_conv. The design truncates where
// the model rounds, unless it is run with +round. docs/walkthrough.md goes from that failure to its cause.
module pointwise_bench;
  localparam int Pixels = 16 * 16;
  localparam int Channels = 32;
  localparam int Filters = 8;

  logic signed [7:0] pixels[Pixels * Channels];
  logic signed [7:0] weights[Filters * Channels];
  logic signed [31:0] bias[Filters], multiplier[Filters], negative_multiplier[Filters], shift[Filters];
  int input_zero_point, output_zero_point;
  string folder, expected_path, dump_path;

  initial begin
    if (!$value$plusargs("export=%s", folder)) $fatal(1, "give +export=FOLDER");
    if (!$value$plusargs("dump=%s", dump_path)) dump_path = "";
    if (!$value$plusargs("input_zero_point=%d", input_zero_point)) input_zero_point = 0;
    if (!$value$plusargs("output_zero_point=%d", output_zero_point)) output_zero_point = 0;
    expected_path = {folder, "/shapes00/011_conv.hex"};
    $readmemh({folder, "/shapes00/inputs/010_route.hex"}, pixels);
    $readmemh({folder, "/parameters/011_conv/weights.hex"}, weights);
    $readmemh({folder, "/parameters/011_conv/bias.hex"}, bias);
    $readmemh({folder, "/parameters/011_conv/multiplier.hex"}, multiplier);
    $readmemh({folder, "/parameters/011_conv/negative_multiplier.hex"}, negative_multiplier);
    $readmemh({folder, "/parameters/011_conv/shift.hex"}, shift);
  end

  // Your design goes here.
  function automatic logic [7:0] output_byte(int pixel, logic [2:0] filter);
    longint sum = 64'(bias[filter]);
    longint value;
    for (int c = 0; c < Channels; c++) begin
      sum += 64'(weights[filter * Channels + c]) * (64'(pixels[pixel * Channels + c]) - 64'(input_zero_point));
    end
    value = sum * (sum < 0 ? 64'(negative_multiplier[filter]) : 64'(multiplier[filter]));
    if ($test$plusargs("round")) value += 64'sd1 <<< (shift[filter] - 1);
    value = (value >>> shift[filter]) + 64'(output_zero_point);
    return value > 127 ? 8'h7f : value < -128 ? 8'h80 : value[7:0];
  endfunction

  logic clk = 0;
  logic valid = 0;
  logic done = 0;
  logic [7:0] data;
  int next = 0;

  initial forever #1 clk = !clk;

  always_ff @(posedge clk) begin
    valid <= next < Pixels * Filters;
    done <= next >= Pixels * Filters;
    data <= output_byte(next / Filters % Pixels, 3'(next % Filters));
    next <= next + 1;
  end

  goldvec_checker #(.BUS_BITS(8)) check (.*);
endmodule
