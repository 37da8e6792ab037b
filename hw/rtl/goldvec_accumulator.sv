// One filter's sums for every pixel of a tile, twice: the array adds to one half while the store reads the other.
// Each half is a block RAM with one port to read and one to write.
module goldvec_accumulator #(
    parameter int PIXEL_BITS = 10
) (
    input logic clock,

    input logic [2*PIXEL_BITS-1:0] read_pixels,  // for each half

    // A cycle later.
    input  logic        array_half,
    input  logic        is_first,
    input  logic        store_half,
    output logic [31:0] stored,

    // Two cycles later.
    input logic signed [18:0] term,
    input logic               keeps_larger,  // of the term and the sum, which are then bytes
    input logic               replaces,

    // Three cycles later.
    input logic [           1:0] writes,
    input logic [PIXEL_BITS-1:0] write_pixel
);

  logic [31:0] previous, total;

  for (genvar i = 0; i < 2; i++) begin : half
    logic [31:0] sums[1<<PIXEL_BITS];
    logic [31:0] sum;

    always_ff @(posedge clock) begin
      if (writes[i]) sums[write_pixel] <= total;
      sum <= sums[read_pixels[PIXEL_BITS*i+:PIXEL_BITS]];
    end
  end

  assign stored = store_half ? half[1].sum : half[0].sum;

  always_ff @(posedge clock) begin
    previous <= is_first ? '0 : array_half ? half[1].sum : half[0].sum;
    if (!keeps_larger) total <= previous + 32'(term);
    else total <= replaces || $signed(term[7:0]) > $signed(previous[7:0]) ? 32'(term) : previous;
  end

endmodule
