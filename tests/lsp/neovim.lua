-- Edits app.src and lib.src as a user would. An error leaves Neovim to end with status 1.
local patience = 100000

-- Debian 12 has Neovim 0.7, which lacks these two.
if not vim.lsp.start then
  vim.g.do_filetype_lua = 1
  vim.cmd("filetype off | filetype on")
  local client
  vim.lsp.start = function(config)
    client = client or vim.lsp.start_client(config)
    vim.lsp.buf_attach_client(0, client)
  end
end
dofile("settings.lua")

local function await(what, condition)
  assert(vim.wait(patience, condition, 10), "waited in vain for " .. what)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n")
end

local function problems(buffer, count)
  await(count .. " diagnostics", function() return #vim.diagnostic.get(buffer) == count end)
  return vim.diagnostic.get(buffer)
end

local function go_to(pattern)
  assert(vim.fn.search(pattern, "cw") > 0, pattern)
end

local function ask(method, params)
  params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), params or {})
  local _, answer = next(assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, patience)))
  return assert(answer.result, method)
end

-- Gives the text of the window that `action` opens, and closes that.
local function popup(action)
  action()
  await("a popup", function() return #vim.api.nvim_list_wins() == 2 end)
  local window = vim.api.nvim_list_wins()[2]
  local shown = text(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  return shown
end

vim.cmd("edit app.src")
local app = vim.api.nvim_get_current_buf()
await("the server", function()
  local _, client = next(vim.lsp.get_clients and vim.lsp.get_clients({ bufnr = app }) or vim.lsp.buf_get_clients(app))
  return client and client.initialized
end)

go_to("greet")
assert(popup(vim.lsp.buf.hover):find("Says hello.", 1, true))
go_to('"you"')
assert(popup(vim.lsp.buf.signature_help):find("greet(name: string, times: int = 1) -> string", 1, true))

go_to("print")
vim.lsp.buf.definition()
await("std.core", function() return vim.fn.expand("%:t") == "core.src" end)
assert(vim.fn.expand("<cword>") == "print" and vim.bo.readonly)
vim.api.nvim_set_current_buf(app)
go_to("greet")
assert(#ask("references", { context = { includeDeclaration = true } }) == 2)
vim.lsp.buf.definition()
await("lib.src", function() return vim.fn.expand("%:t") == "lib.src" end)
assert(ask("documentSymbol")[1].name == "greet")

-- An unsaved change shows in the other file, on the right bytes after a character of two UTF-16 units.
vim.cmd("normal! ciwgreat")
local problem = problems(app, 1)[1]
local line = vim.api.nvim_buf_get_lines(app, problem.lnum, problem.lnum + 1, true)[1]
assert(line:sub(problem.col + 1, problem.end_col) == "greet" and problem.message:find("did you mean `great`"))
vim.cmd("normal! ciwgreet")
problems(app, 0)

vim.lsp.buf.rename("hail")
await("the rename", function() return text():find("fn hail") and text(app):find("lib.hail") end)
vim.cmd("write")

vim.api.nvim_set_current_buf(app)
vim.api.nvim_buf_set_lines(app, 4, 4, true, { "print( lib. )" })
go_to("lib.\\zs )")
assert(ask("completion").items[1].label == "hail")
vim.api.nvim_buf_set_lines(app, 4, 5, true, { "print( math.pi )" })
await("the unknown name", function()
  local found = vim.diagnostic.get(app)
  return #found == 1 and found[1].message:find("`math`")
end)
go_to("math")
vim.ui.select = function(items, _, choose) choose(items[1], 1) end
vim.lsp.buf.code_action()
problems(app, 0)
vim.lsp.util.apply_text_edits(ask("formatting", { options = { tabSize = 4, insertSpaces = true } }), app, "utf-16")
vim.cmd("write | qall!")
