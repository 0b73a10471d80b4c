//! The outline, the search for symbols, and the call hierarchy.

use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyIncomingCallsParams, CallHierarchyItem, CallHierarchyOutgoingCall,
    CallHierarchyOutgoingCallsParams, CallHierarchyPrepareParams, DocumentSymbol, DocumentSymbolParams,
    DocumentSymbolResponse, OneOf, SymbolInformation, SymbolKind, WorkspaceSymbol, WorkspaceSymbolParams,
    WorkspaceSymbolResponse,
};
use resil_ide::{Call, OutlineItem, OutlineKind};
use serde_json::from_value;

use super::client_capabilities::SymbolKinds;
use super::context::{Answer, Context};
use super::view::View;

/// Editors ask again as the query grows.
const MATCHES_PER_FILE: usize = 128;

fn symbol_kind(kind: OutlineKind, known: &SymbolKinds) -> SymbolKind {
    match kind {
        OutlineKind::Function => SymbolKind::FUNCTION,
        OutlineKind::Global => SymbolKind::VARIABLE,
        OutlineKind::Type => known.choose(SymbolKind::STRUCT, SymbolKind::CLASS),
        OutlineKind::Table => SymbolKind::INTERFACE,
        OutlineKind::Block => known.choose(SymbolKind::KEY, SymbolKind::NAMESPACE),
    }
}

pub(super) fn outline(context: &Context, params: DocumentSymbolParams) -> Answer<DocumentSymbolResponse> {
    let view = context.view(&params.text_document.uri)?;
    let (items, kinds) = (view.snapshot.outline(view.file)?, &context.client().document_symbol_kinds);
    if context.client().nested_symbols {
        Ok(DocumentSymbolResponse::Nested(nested_symbols(view, items, kinds)?))
    } else {
        Ok(DocumentSymbolResponse::Flat(flat_symbols(view, &items, kinds)?))
    }
}

fn flat_symbols(view: View, items: &[OutlineItem], kinds: &SymbolKinds) -> Answer<Vec<SymbolInformation>> {
    #[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
    let symbol = |item: &OutlineItem, container: Option<&OutlineItem>| -> Answer<SymbolInformation> {
        Ok(SymbolInformation {
            name: item.name.clone(),
            kind: symbol_kind(item.kind, kinds),
            tags: None,
            deprecated: None,
            location: view.location(item.range.clone())?,
            container_name: container.map(|container| container.name.clone()),
        })
    };
    let mut symbols = Vec::new();
    for item in items {
        symbols.push(symbol(item, None)?);
        for block in &item.children {
            symbols.push(symbol(block, Some(item))?);
        }
    }
    Ok(symbols)
}

fn nested_symbols(view: View, items: Vec<OutlineItem>, kinds: &SymbolKinds) -> Answer<Vec<DocumentSymbol>> {
    #[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
    let symbol = |item: OutlineItem| {
        Ok(DocumentSymbol {
            name: item.name,
            detail: item.detail,
            kind: symbol_kind(item.kind, kinds),
            tags: None,
            deprecated: None,
            range: view.range(item.range)?,
            selection_range: view.range(item.name_range)?,
            children: Some(nested_symbols(view, item.children, kinds)?).filter(|children| !children.is_empty()),
        })
    };
    items.into_iter().map(symbol).collect()
}

pub(super) fn search(context: &Context, params: WorkspaceSymbolParams) -> Answer<WorkspaceSymbolResponse> {
    let mut symbols = Vec::new();
    for view in context.views() {
        for item in view.snapshot.symbols(view.file, &params.query, MATCHES_PER_FILE)? {
            symbols.push(WorkspaceSymbol {
                name: item.name,
                kind: symbol_kind(item.kind, &context.client().workspace_symbol_kinds),
                tags: None,
                container_name: item.detail,
                location: OneOf::Left(view.location(item.name_range)?),
                data: None,
            });
        }
    }
    Ok(WorkspaceSymbolResponse::Nested(symbols))
}

/// The item carries the function's symbol, which still names it after edits.
fn hierarchy_item(view: View, function: OutlineItem) -> Answer<CallHierarchyItem> {
    Ok(CallHierarchyItem {
        name: function.name,
        kind: SymbolKind::FUNCTION,
        tags: None,
        detail: function.detail,
        uri: view.document.uri.clone(),
        range: view.range(function.range)?,
        selection_range: view.range(function.name_range)?,
        data: function.symbol.map(Into::into),
    })
}

pub(super) fn prepare_call_hierarchy(
    context: &Context,
    params: CallHierarchyPrepareParams,
) -> Answer<Option<Vec<CallHierarchyItem>>> {
    let (view, offset) = context.cursor(&params.text_document_position_params)?;
    let Some(function) = view.snapshot.function_at(view.file, offset)? else { return Ok(None) };
    Ok(Some(vec![hierarchy_item(view, function)?]))
}

pub(super) fn incoming_calls(
    context: &Context,
    CallHierarchyIncomingCallsParams { item, .. }: CallHierarchyIncomingCallsParams,
) -> Answer<Vec<CallHierarchyIncomingCall>> {
    let (view, symbol) = (context.view(&item.uri)?, from_value::<String>(item.data.unwrap_or_default())?);
    let call = |Call { function, sites, .. }| {
        Ok(CallHierarchyIncomingCall { from: hierarchy_item(view, function)?, from_ranges: view.ranges(sites)? })
    };
    view.snapshot.incoming_calls(view.file, &symbol)?.into_iter().map(call).collect()
}

pub(super) fn outgoing_calls(
    context: &Context,
    CallHierarchyOutgoingCallsParams { item, .. }: CallHierarchyOutgoingCallsParams,
) -> Answer<Vec<CallHierarchyOutgoingCall>> {
    let (view, symbol) = (context.view(&item.uri)?, from_value::<String>(item.data.unwrap_or_default())?);
    let call = |Call { function, sites, .. }| {
        Ok(CallHierarchyOutgoingCall { to: hierarchy_item(view, function)?, from_ranges: view.ranges(sites)? })
    };
    view.snapshot.outgoing_calls(view.file, &symbol)?.into_iter().map(call).collect()
}
