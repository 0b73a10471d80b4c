//! Code actions on the function at the cursor, and the commands behind them.

use lsp_server::ErrorCode;
use lsp_types::request::ApplyWorkspaceEdit;
use lsp_types::{
    ApplyWorkspaceEditParams, CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Command,
    ExecuteCommandParams, Position, TextDocumentPositionParams,
};
use resil_ide::PassResult;
use serde_json::{Value, from_value, json};
use similar::TextDiff;

use super::client_capabilities::ClientCapabilities;
use super::context::{Answer, Context, Failure};
use super::server::Server;
use super::view::View;
use crate::extensions::{self, KnownPass};

/// Takes a document position and a pass's flag.
pub(super) const SHOW_DIFF: &str = "resil.showDiff";
/// Takes the same. It stands in for an edit where a code action can only be a command.
pub(super) const APPLY_PASS: &str = "resil.applyPass";
/// Takes a document position.
pub(super) const SHOW_CFG: &str = "resil.showCfg";

fn local_passes() -> impl Iterator<Item = KnownPass> {
    extensions::passes().filter(|pass| pass.is_local())
}

pub(super) fn list(context: &Context, params: CodeActionParams) -> Answer<Vec<CodeActionOrCommand>> {
    let at = TextDocumentPositionParams::new(params.text_document, params.range.start);
    let (view, offset) = context.cursor(&at)?;
    let running = |title: String, command: &str, arguments| CodeAction {
        command: Some(Command::new(title.clone(), command.to_owned(), Some(arguments))),
        title,
        ..Default::default()
    };
    let mut actions = Vec::new();
    for pass in local_passes() {
        let Some(PassResult { range, after, .. }) = pass.apply(view.snapshot, view.file, offset)? else {
            continue;
        };
        let flag = pass.flag();
        let (title, kind) = (apply_title(flag), Some(CodeActionKind::REFACTOR_REWRITE));
        let arguments = vec![json!(at), json!(flag)];
        if context.client().code_action_literals {
            actions.push(CodeAction { title, kind, edit: Some(view.edit([(range, after)])?), ..Default::default() });
        } else if context.client().apply_edit {
            actions.push(CodeAction { kind, ..running(title, APPLY_PASS, arguments.clone()) });
        }
        actions.push(running(format!("Show what -{flag} changes"), SHOW_DIFF, arguments));
    }
    if view.snapshot.cfg_dot(view.file, offset)?.is_some() {
        actions.push(running("Show the control-flow graph".to_owned(), SHOW_CFG, vec![json!(at)]));
    }
    Ok(offer(actions, params.context.only, context.client()))
}

/// Those of the kinds that the editor wants, in a form that it takes.
pub(super) fn offer(
    mut actions: Vec<CodeAction>,
    only: Option<Vec<CodeActionKind>>,
    client: &ClientCapabilities,
) -> Vec<CodeActionOrCommand> {
    if let Some(wanted) = only {
        let is_wanted = |kind: &CodeActionKind| wanted.iter().any(|it| kind.as_str().starts_with(it.as_str()));
        actions.retain(|action| action.kind.as_ref().is_some_and(is_wanted));
    }
    if client.code_action_literals {
        actions.into_iter().map(Into::into).collect()
    } else {
        actions.into_iter().filter_map(|action| action.command).map(Into::into).collect()
    }
}

fn apply_title(flag: &str) -> String {
    format!("Apply -{flag} to this function")
}

pub(super) fn execute(context: &Context, params: ExecuteCommandParams) -> Answer<Option<Value>> {
    let (text, suffix) = match params.command.as_str() {
        SHOW_DIFF => (diff(context, from_value(params.arguments.into())?)?, ".diff"),
        SHOW_CFG => (cfg(context, from_value(params.arguments.into())?)?, ".dot"),
        APPLY_PASS => return apply(context, from_value(params.arguments.into())?).map(|()| None),
        other => return Err(Failure::Refused(ErrorCode::InvalidParams, format!("there is no command {other}"))),
    };
    show(context.server, text, suffix, None)
}

/// Opens a command's text in the editor, or returns it to an editor that cannot be asked to.
pub(super) fn show(server: &Server, text: String, suffix: &str, cursor: Option<Position>) -> Answer<Option<Value>> {
    if !server.settings.client.show_document {
        return Ok(Some(text.into()));
    }
    let shown = server.client.show_text(&text, suffix, cursor);
    shown.map(|()| None).map_err(|error| failed(format!("cannot write a temporary file: {error}")))
}

fn run_pass<'a>(context: &'a Context, at: &TextDocumentPositionParams, flag: &str) -> Answer<(View<'a>, PassResult)> {
    let (view, offset) = context.cursor(at)?;
    let pass = local_passes().find(|pass| pass.flag() == flag);
    let pass = pass.ok_or_else(|| failed(format!("-{flag} is not a pass that applies to one function")))?;
    let result = pass.apply(view.snapshot, view.file, offset)?;
    Ok((view, result.ok_or_else(|| failed(format!("-{flag} changes nothing here")))?))
}

fn apply(context: &Context, (at, flag): (TextDocumentPositionParams, String)) -> Answer<()> {
    if !context.client().apply_edit {
        return Err(failed("the editor takes no edits from a server".to_owned()));
    }
    let (view, PassResult { range, after, .. }) = run_pass(context, &at, &flag)?;
    let params = ApplyWorkspaceEditParams { label: Some(apply_title(&flag)), edit: view.edit([(range, after)])? };
    context.server.client.ask::<ApplyWorkspaceEdit>(params);
    Ok(())
}

fn diff(context: &Context, (at, flag): (TextDocumentPositionParams, String)) -> Answer<String> {
    let (_, PassResult { before, after, .. }) = run_pass(context, &at, &flag)?;
    Ok(TextDiff::from_lines(&(before + "\n"), &(after + "\n"))
        .unified_diff()
        .header("before", &format!("after -{flag}"))
        .to_string())
}

fn cfg(context: &Context, (at,): (TextDocumentPositionParams,)) -> Answer<String> {
    let (view, offset) = context.cursor(&at)?;
    view.snapshot.cfg_dot(view.file, offset)?.ok_or_else(|| failed("there is no function body here".to_owned()))
}

pub(super) fn failed(reason: String) -> Failure {
    Failure::Refused(ErrorCode::RequestFailed, reason)
}
