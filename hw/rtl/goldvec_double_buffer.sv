// Says whose turn each half of a double buffer is, and carries a label from the writer to the reader.
module goldvec_double_buffer #(
    parameter int LABEL_BITS = 1,
    parameter int LATENCY    = 1   // from `filled` until the writer's last word has landed
) (
    input logic clock,
    input logic reset,

    output logic                  can_fill,
    output logic                  fill_half,
    input  logic                  filled,
    input  logic [LABEL_BITS-1:0] fill_label,

    output logic                  can_read,
    output logic                  read_half,
    input  logic                  released,
    output logic [LABEL_BITS-1:0] read_label
);

  logic [1:0] fills, landings, releases;
  logic [LATENCY-1:0] landing;
  logic [LABEL_BITS-1:0] labels[2];

  assign can_fill   = fills - releases != 2'd2;
  assign fill_half  = fills[0];
  assign can_read   = landings != releases;
  assign read_half  = releases[0];
  assign read_label = labels[read_half];

  always_ff @(posedge clock) begin
    if (filled) labels[fill_half] <= fill_label;
    landing  <= landing << 1 | LATENCY'(filled);
    fills    <= fills + 2'(filled);
    landings <= landings + 2'(landing[LATENCY-1]);
    releases <= releases + 2'(released);
    if (reset) {landing, fills, landings, releases} <= '0;
  end

endmodule
