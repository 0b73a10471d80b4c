-- Edits a SIL file through Neovim's own client. The first argument is the resil binary.

vim.env.PATH = vim.fs.dirname(arg[1]) .. ':' .. vim.env.PATH

local function await(what, holds)
  assert(vim.wait(60000, holds, 10), 'gave up waiting until ' .. what)
  io.stdout:write('ok: ', what, '\n')
end

local function has(text)
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n'):find(text, 1, true) ~= nil
end

local function go_to(pattern)
  assert(vim.fn.search(pattern, 'cw') > 0, 'there is no ' .. pattern)
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })
end

local tuple = '  %2 = tuple /* τ𝜏 */ (%0, '
vim.fn.writefile({
  'sil_stage canonical',
  'import Builtin',
  'sil @pair : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {',
  'bb0:',
  '  %0 = integer_literal $Builtin.Int64, 1',
  '  %1 = integer_literal $Builtin.Int64, 1',
  tuple .. '%9)',
  '  return %2',
  '}',
}, 'pair.sil')
vim.cmd.edit('pair.sil')
local buffer = vim.api.nvim_get_current_buf()
await('the error is marked after the τ', function() return #errors() == 1 and errors()[1].col == #tuple end)

vim.api.nvim_buf_set_text(0, 6, #tuple + 1, 6, #tuple + 2, { '1' })
await('mending it leaves only a hint for CSE', function()
  local found = vim.diagnostic.get(0)
  return #found == 1 and found[1].code == 'removable' and found[1].lnum == 5
end)

await('an instruction has its colour', function()
  local token = (vim.lsp.semantic_tokens.get_at_pos(0, 7, 3) or {})[1]
  return token ~= nil and token.type == 'macro'
end)

vim.lsp.inlay_hint.enable()
await('omitted types are hinted', function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)

go_to('%1)')
vim.lsp.buf.definition()
await('the cursor is on the definition', function() return vim.fn.line('.') == 6 end)

vim.lsp.buf.rename('%again')
await('the value is renamed', function() return has('%again = ') and has(tuple .. '%again)') end)

act('Show the control-flow graph')
await('the graph is open', function() return has('digraph') end)
vim.api.nvim_set_current_buf(buffer)

go_to('return')
act('Apply -cse to this function')
await('CSE is applied', function() return has('(%0, %0)') and #vim.diagnostic.get(0) == 0 end)

local client = vim.lsp.get_clients({ name = 'resil' })[1]
client:stop()
await('the server has stopped', function() return vim.lsp.get_client_by_id(client.id) == nil end)
