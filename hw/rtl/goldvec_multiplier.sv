// A signed 32-bit value times an unsigned factor of at most 24 bits, in two DSP48E1 and two cycles.
module goldvec_multiplier (
    input  logic               clock,
    input  logic signed [31:0] value,
    input  logic        [23:0] factor,
    output logic signed [55:0] product
);

  logic signed [41:0] low;
  logic signed [38:0] high;

  always_ff @(posedge clock) begin
    low <= $signed({1'b0, value[16:0]}) * $signed({1'b0, factor});
    high <= $signed(value[31:17]) * $signed({1'b0, factor});
    product <= {high, 17'b0} + 56'(low);
  end

endmodule
