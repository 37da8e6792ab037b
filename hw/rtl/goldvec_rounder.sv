// A right shift that rounds, in two cycles, from the guard bit (the first one shifted out) and the sticky bit (any
// below it).
module goldvec_rounder (
    input  logic               clock,
    input  logic        [ 3:0] rule,
    input  logic signed [62:0] value,
    input  logic        [ 5:0] shift,
    output logic signed [31:0] rounded
);

  wire signed [63:0] doubled = {value, 1'b0};
  logic [31:0] kept;
  logic guard, sticky, negative, leans_up;

  always_ff @(posedge clock) begin
    {kept, guard} <= 33'(doubled >>> shift);
    sticky <= (doubled & ~({64{1'b1}} << shift)) != 0;
    negative <= value[62];
  end

  always_comb begin
    case (rule)
      goldvec_registers::CEIL, goldvec_registers::HALF_UP: leans_up = 1'b1;
      goldvec_registers::TOWARD_ZERO, goldvec_registers::HALF_TO_ZERO: leans_up = negative;
      goldvec_registers::AWAY_FROM_ZERO, goldvec_registers::HALF_AWAY: leans_up = !negative;
      goldvec_registers::HALF_EVEN: leans_up = kept[0];
      goldvec_registers::HALF_ODD: leans_up = !kept[0];
      default: leans_up = 1'b0;
    endcase
  end

  wire to_nearest = rule >= goldvec_registers::HALF_UP;
  wire increment = to_nearest ? guard && (sticky || leans_up) : (guard || sticky) && leans_up;

  always_ff @(posedge clock) rounded <= kept + 32'(increment);

endmodule
