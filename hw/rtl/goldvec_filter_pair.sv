// Two filters' dot products over a block of eight channels, in eight DSP48E1.
//
// Their weights share a 25-bit operand, as upper * 2^17 + lower. With weights in -127..127, four products may be
// summed before the lower sum could reach the upper one. So there are two chains of four, each a DSP cascade whose
// lanes run a cycle after one another.
module goldvec_filter_pair (
    input logic clock,

    input logic        writes,
    input logic [ 4:0] write_address,  // the half, then the tap
    input logic [63:0] lower_weights,
    input logic [63:0] upper_weights,  // each less one where the lower weight is negative

    input logic [ 4:0] read_address,  // held while `loads` goes by
    input logic [ 3:0] loads,         // for each place in a chain: take the next tap's weights
    input logic [63:0] cells,         // the lanes of a chain a cycle apart

    output logic signed [18:0] lower_dot,  // five cycles after a chain's first lane
    output logic signed [18:0] upper_dot
);

  logic [63:0] lower_memory[32], upper_memory[32];

  always_ff @(posedge clock) begin
    if (writes) begin
      lower_memory[write_address] <= lower_weights;
      upper_memory[write_address] <= upper_weights;
    end
  end

  wire [63:0] lowers = lower_memory[read_address];
  wire [63:0] uppers = upper_memory[read_address];

  for (genvar i = 0; i < 8; i++) begin : lane
    logic signed [24:0] both;
    logic signed [34:0] sum;

    always_ff @(posedge clock) if (loads[i%4]) both <= {uppers[8*i+:8], {9{lowers[8*i+7]}}, lowers[8*i+:8]};

    if (i % 4 == 0) begin : opens_chain
      always_ff @(posedge clock) sum <= both * $signed(cells[8*i+:8]);
    end else begin : continues_chain
      always_ff @(posedge clock) sum <= lane[i-1].sum + both * $signed(cells[8*i+:8]);
    end
  end

  wire [34:0] left = lane[3].sum, right = lane[7].sum;

  always_ff @(posedge clock) begin
    lower_dot <= {{2{left[16]}}, left[16:0]} + {{2{right[16]}}, right[16:0]};
    // A negative lower sum has borrowed one from the upper.
    upper_dot <= {left[34], left[34:17]} + {right[34], right[34:17]} + 19'(left[16]) + 19'(right[16]);
  end

endmodule
