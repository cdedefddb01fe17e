return require("steps.join.kind")({
    doc = "Pairs each row with every row of a flow.",
    takes = { "as", "order_by" },
    default_match = "all",
    leaves_as = "unmatched",
})
