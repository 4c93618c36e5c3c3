local function wait(what, holds) assert(vim.wait(60000, holds, 50), "no " .. what) end

local function warning()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })[1]
end

local function verdict_is(answer)
  vim.cmd.edit("filters.cu")
  wait("server", function() return vim.lsp.get_clients({ bufnr = 0, name = "culens" })[1] ~= nil end)
  vim.fn.search("blur(const")
  local text
  wait("verdict " .. answer, function()
    local client = vim.lsp.get_clients({ bufnr = 0, name = "culens" })[1]
    local reply = client:request_sync("textDocument/hover", vim.lsp.util.make_position_params(0, client.offset_encoding), 10000, 0)
    text = reply.result and reply.result.contents.value or ""
    return text:find("Line info: " .. answer, 1, true) ~= nil
  end)
  wait("hint " .. answer, function()
    local hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
    return hint ~= nil and hint.inlay_hint.label == "line info: " .. answer
  end)
  io.stdout:write(text, "\n")
end

verdict_is("no")

vim.cmd.edit("CMakeLists.txt")
wait("diagnostic", function() return warning() ~= nil end)
io.stdout:write(warning().message, "\n")
vim.api.nvim_win_set_cursor(0, { warning().lnum + 1, warning().col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait("fix", function() return vim.bo.modified and warning() == nil end)
vim.cmd.write()
assert(vim.system({ "cmake", "--build", "build" }):wait().code == 0, "the build failed")

verdict_is("yes")
