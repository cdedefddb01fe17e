local resources = require("host.resources")
local system = require("host.system")

return {
    ["resources are listed in order and read whole"] = function()
        local paths = resources.list("")
        for index, path in ipairs(paths) do
            assert(index == 1 or paths[index - 1] < path, path)
            assert(resources.read(path), path)
        end
        assert(resources.read("runtime/include/tenon/version.h"):find("#endif\n$"))
        assert(resources.read("runtime/nothing.c") == nil)
    end,

    ["the hash is SHA-256"] = function()
        assert(system.hash("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
    end,

    ["the memory limit holds until it is lifted"] = function()
        system.limit_memory(1 << 20)
        local small = pcall(string.rep, "x", 1 << 10)
        local large, message = pcall(string.rep, "x", 1 << 24)
        system.limit_memory(nil)
        assert(small and not large and message:find("not enough memory"))
        assert(#("x"):rep(1 << 24) == 1 << 24)
    end,

    ["a program's arguments meet no shell"] = function()
        local log = os.tmpname()
        assert(system.wait(assert(system.spawn({ "echo", "$HOME;", "*" }, log))) == 0)
        assert(io.lines(log)() == "$HOME; *")
        assert(system.wait(assert(system.spawn({ "false" }, log))) == 1)
        assert(system.spawn({ "no-such-program" }, log) == nil)
        os.remove(log)
    end,
}
