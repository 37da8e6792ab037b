// A value, CYCLES later.
module goldvec_delay #(
    parameter int BITS   = 1,
    parameter int CYCLES = 1
) (
    input  logic            clock,
    input  logic [BITS-1:0] now,
    output logic [BITS-1:0] later
);

  for (genvar i = 0; i < CYCLES; i++) begin : stage
    logic [BITS-1:0] held;
    if (i == 0) begin : first
      always_ff @(posedge clock) held <= now;
    end else begin : next
      always_ff @(posedge clock) held <= stage[i-1].held;
    end
  end

  assign later = stage[CYCLES-1].held;

endmodule
