return require("steps.join.kind")({
    doc = "As left_join. After the last main row, each lookup row that nothing matched goes on too.",
    keeps_unmatched = true,
    keeps_lookup = true,
})
