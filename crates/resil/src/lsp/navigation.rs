//! Definitions, references and renaming.

use lsp_server::ErrorCode;
use lsp_types::{
    DocumentHighlight, DocumentHighlightKind, DocumentHighlightParams, GotoDefinitionParams, GotoDefinitionResponse,
    Location, PrepareRenameResponse, ReferenceParams, RenameParams, TextDocumentPositionParams, WorkspaceEdit,
};
use resil_ide::{Reference, Target};

use super::context::{Answer, Context, Failure};
use crate::swift::SwiftFiles;

pub(super) fn definition(context: &Context, params: GotoDefinitionParams) -> Answer<Option<GotoDefinitionResponse>> {
    let (view, offset) = context.cursor(&params.text_document_position_params)?;
    let location = match view.snapshot.definition(view.file, offset)? {
        Some(Target::Sil(range)) => Some(view.location(range)?),
        Some(Target::Source(source)) => view.swift_location(&source, &mut SwiftFiles::default()),
        None => None,
    };
    Ok(location.map(GotoDefinitionResponse::Scalar))
}

pub(super) fn references(context: &Context, params: ReferenceParams) -> Answer<Vec<Location>> {
    let (view, offset) = context.cursor(&params.text_document_position)?;
    let found = view.snapshot.references(view.file, offset)?.into_iter();
    let wanted = found.filter(|reference| params.context.include_declaration || !reference.is_definition);
    wanted.map(|reference| Ok(view.location(reference.range)?)).collect()
}

pub(super) fn highlights(context: &Context, params: DocumentHighlightParams) -> Answer<Vec<DocumentHighlight>> {
    let (view, offset) = context.cursor(&params.text_document_position_params)?;
    let highlight = |Reference { range, is_definition, .. }| {
        let kind = if is_definition { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ };
        Ok(DocumentHighlight { range: view.range(range)?, kind: Some(kind) })
    };
    view.snapshot.highlights(view.file, offset)?.into_iter().map(highlight).collect()
}

pub(super) fn prepare_rename(
    context: &Context,
    at: TextDocumentPositionParams,
) -> Answer<Option<PrepareRenameResponse>> {
    let (view, offset) = context.cursor(&at)?;
    let Some(range) = view.snapshot.rename_range(view.file, offset)? else { return Ok(None) };
    Ok(Some(PrepareRenameResponse::Range(view.range(range)?)))
}

pub(super) fn rename(context: &Context, params: RenameParams) -> Answer<WorkspaceEdit> {
    let (view, offset) = context.cursor(&params.text_document_position)?;
    let edits = view.snapshot.rename(view.file, offset, &params.new_name)?;
    let edits = edits.map_err(|reason| Failure::Refused(ErrorCode::RequestFailed, reason))?;
    Ok(view.edit(edits.into_iter().map(|edit| (edit.range, edit.text)))?)
}
