local cc = require("build.cc")
local libraries = require("build.libraries")
local lists = require("lists")
local manifest = require("build.manifest")
local resources = require("host.resources")

local function same(got, wanted)
    assert(table.concat(got, "|") == table.concat(wanted, "|"), table.concat(got, "|"))
end

return {
    ["a header brings its sources, and theirs"] = function()
        local needs = manifest.of("#include <tenon/reader/row_builder.h>\n")
        assert(lists.index_of(needs.sources, "runtime/modules/reader/row_builder.c"))
        assert(lists.index_of(needs.sources, "runtime/core/base/fail.c"))
        same(needs.libraries, {})
        same(manifest.of("#include <stdio.h>\n").sources, {})
    end,

    ["every runtime source belongs to a public header"] = function()
        local includes = lists.map(resources.list("runtime/include/"), function(path)
            return ("#include <%s>\n"):format(path:match("^runtime/include/(.*)"))
        end)
        local sources = lists.map(resources.list("runtime/"), function(path)
            return path:find("%.c$") and not path:find("^runtime/tables/") and path
        end)
        same(manifest.of(table.concat(includes)).sources, sources)
    end,

    ["libraries follow from includes, in the order of a static link"] = function()
        local used = manifest.of("#include <zlib.h>\n#include <minizip/zip.h>\n#include <expat.h>\n").libraries
        same(libraries.link_flags(used), { "-lexpat", "-lminizip", "-lz" })
        local archived = libraries.link_flags(used, function(name)
            return name ~= "minizip"
        end)
        same(archived, { "-l:libexpat.a", "-lminizip", "-l:libz.a" })
        assert(libraries.packages(used) == "libexpat1-dev libminizip-dev zlib1g-dev")
    end,

    ["flags are split as a shell would, with nothing expanded"] = function()
        same(
            cc.split_words([[ -O1  -I"a b"/c '-DX="$y"' d\ e "" * ]]),
            { "-O1", "-Ia b/c", '-DX="$y"', "d e", "", "*" }
        )
        same(cc.split_words("  "), {})
    end,
}
