-- Edits a SIL file and a Swift file through Neovim's own client. The first argument is the resil binary.

vim.env.PATH = vim.fs.dirname(arg[1]) .. ':' .. vim.env.PATH
vim.env.RESIL_CACHE = vim.fs.abspath('cache')

-- In place of the Swift compiler. It prints what that printed for Shop.swift, unless the file has one of these words.
vim.env.SWIFTC = vim.fs.abspath('swiftc')
vim.fn.writefile({
  '#!/bin/sh',
  'for word; do case $word in *.swift) file=$word;; esac; done',
  [[if grep -q wrong "$file"; then echo "$file:2:1: error: cannot find 'wrong' in scope" >&2; exit 1; fi]],
  [[if grep -q Sendable "$file"; then echo 'sil_stage raw'; exit; fi]],
  [[sed "s|\"Shop.swift\"|\"$file\"|g" Shop.sil]],
}, 'swiftc')
vim.fn.setfperm('swiftc', 'rwx------')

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

vim.cmd.write()
vim.cmd.edit('Shop.swift')
buffer = vim.api.nvim_get_current_buf()
await('the races are marked in Swift', function() return #errors() == 2 and errors()[1].lnum == 8 end)
await('a race has its chain', function()
  return errors()[1].user_data.lsp.relatedInformation[2].location.range.start.line == 9
end)

go_to('keep(second)')
act('Show the SIL of this function')
await('the cursor is on the SIL of the function', function()
  return vim.bo.filetype == 'sil' and vim.api.nvim_get_current_line():find('^sil .*race') ~= nil
end)
vim.api.nvim_set_current_buf(buffer)

vim.api.nvim_buf_set_lines(0, 1, 2, true, { 'wrong' })
vim.cmd.write()
await('a file that does not compile says so', function()
  local found = vim.diagnostic.get(0)
  return #found == 1 and found[1].code == 'swiftc-failed' and #errors() == 0
end)

vim.api.nvim_buf_set_lines(0, 1, 2, true, { '' })
vim.cmd.write()
await('the races are back', function() return #errors() == 2 end)

go_to('show(first)')
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
await('the quick fix is applied', function() return has('final class Item: Sendable {}') end)
vim.cmd.write()
await('saving it clears the races', function() return #vim.diagnostic.get(0) == 0 end)

local client = vim.lsp.get_clients({ name = 'resil' })[1]
client:stop()
await('the server has stopped', function() return vim.lsp.get_client_by_id(client.id) == nil end)
