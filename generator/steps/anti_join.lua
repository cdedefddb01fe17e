return require("steps.join.kind")({
    doc = "A row that has no match goes on. Any other leaves as filtered.",
    takes = { "on", "as" },
    default_match = "first",
    leaves_as = "filtered",
    only_tests = true,
    drops_matched = true,
})
