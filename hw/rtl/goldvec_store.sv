// Turns a job's sums into bytes, pools them if asked, and sends them. A word takes two cycles, or four if pooled.
//
// The pipeline never stalls: a word is begun only when the queue has room for it. A name that ends in a number is that
// many cycles behind the read.
module goldvec_store #(
    parameter int FILTERS    = 48,
    parameter int PIXEL_BITS = 10
) (
    input logic                         clock,
    input logic                         reset,
    input goldvec_registers::settings_t settings,

    input goldvec_types::destination_t destination,
    input logic [63:0]                 word,

    input  logic                can_run,
    input  goldvec_types::job_t job,
    output logic                finished,

    output logic [           7:0] block,
    output logic [PIXEL_BITS-1:0] pixel,
    input  logic [         255:0] sums_2,

    output logic        valid,
    input  logic        ready,
    output logic [63:0] data,
    output logic        last
);

  localparam int QUAD_BITS = $clog2(FILTERS / 4);

  // Counts of words, modulo twice the queue's depth.
  logic [5:0] begun, queued, sent;
  logic [1:0] phase;
  logic [15:0] row, column;
  logic [PIXEL_BITS-1:0] corner;

  wire fused = settings.fuse_pool;
  wire [15:0] side = fused ? 16'd2 : 16'd1;
  wire [PIXEL_BITS-1:0] one_row = PIXEL_BITS'(job.columns);
  wire opens = phase == 0 && can_run && begun - sent != 6'd32;
  wire closes = phase == {fused, 1'b1};
  wire ends_row = column + side == job.columns;
  wire ends_block = ends_row && row + side == job.rows;

  assign pixel = corner + PIXEL_BITS'(fused && phase[0]) + (phase[1] ? one_row : '0);
  assign finished = closes && ends_block && block + 8'd1 == job.blocks;

  always_ff @(posedge clock) begin
    if (opens || phase != 0) phase <= closes ? '0 : phase + 2'd1;
    begun <= begun + 6'(opens);
    if (closes) begin
      column <= ends_row ? '0 : column + side;
      if (ends_row) row <= ends_block ? '0 : row + side;
      corner <= ends_block ? '0 : corner + PIXEL_BITS'(side) + (ends_row && fused ? one_row : '0);
      block <= finished ? '0 : block + 8'(ends_block);
    end
    if (reset) {phase, begun, row, column, corner, block} <= '0;
  end

  // Bit n is set n + 1 cycles after a word's last read. Its lower four channels then enter the lanes in cycle 3, and
  // the upper four in cycle 4.
  logic [20:0] closed;
  logic opens_2, last_21;
  logic [QUAD_BITS+1:0] lower_address_3, upper_address_4;
  logic [31:0] bytes, lower_bytes;
  wire [QUAD_BITS-1:0] quad = block[QUAD_BITS-1:0] << 1;

  goldvec_delay #(1, 2) opens_delay (clock, opens, opens_2);
  goldvec_delay #(QUAD_BITS + 2, 3) address_delay (clock, {job.slot, quad}, lower_address_3);
  goldvec_delay #(1, 21) last_delay (clock, finished && job.closes_layer, last_21);

  // A fused pool takes the largest sum before the output stage, which the compiler allows only where the stage keeps
  // their order.
  for (genvar i = 0; i < 8; i++) begin : channel
    logic signed [31:0] largest_3;
    wire signed [31:0] sum_2 = sums_2[32*i+:32];

    always_ff @(posedge clock) if (opens_2 || sum_2 > largest_3) largest_3 <= sum_2;
  end

  for (genvar i = 0; i < 4; i++) begin : lane
    logic [31:0] upper_4;

    always_ff @(posedge clock) upper_4 <= channel[4+i].largest_3;

    goldvec_output_lane #(i, QUAD_BITS) stage (
        .sum(closed[2] ? channel[i].largest_3 : upper_4),
        .constants_address(closed[2] ? lower_address_3 : upper_address_4),
        .byte_17(bytes[8*i+:8]),
        .*
    );
  end

  logic [63:0] queue[32];
  logic [31:0] lasts;

  assign valid = queued != sent;
  assign data  = queue[sent[4:0]];
  assign last  = lasts[sent[4:0]];

  always_ff @(posedge clock) begin
    closed <= {closed[19:0], closes};
    upper_address_4 <= lower_address_3 + 1'b1;
    lower_bytes <= bytes;
    if (closed[20]) begin
      queue[queued[4:0]] <= {bytes, lower_bytes};
      lasts[queued[4:0]] <= last_21;
    end
    queued <= queued + 6'(closed[20]);
    sent   <= sent + 6'(valid && ready);
    if (reset) {closed, queued, sent} <= '0;
  end

endmodule
