//! What the editor shows in and around the text: hovers, hints, colours, folds and completions.

use std::ops::Range;

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionParams, CompletionResponse, FoldingRange,
    FoldingRangeParams, Hover, HoverContents, HoverParams, InlayHint, InlayHintKind, InlayHintParams, MarkupContent,
    MarkupKind, Position, SemanticToken, SemanticTokens, SemanticTokensParams, SemanticTokensRangeParams,
    SemanticTokensRangeResult, SemanticTokensResult, TextEdit,
};
use resil_ide::ir::Stage;
use resil_ide::{CompletionKind, Cost, Token, TokenKind};

use super::context::{Answer, Context};
use super::view::{View, width};
use crate::swift::source_line;

/// The legend. Each name is a standard one, which themes already colour.
pub(super) const TOKEN_TYPES: [(TokenKind, &str); 11] = [
    (TokenKind::Keyword, "keyword"),
    (TokenKind::Instruction, "macro"),
    (TokenKind::Value, "variable"),
    (TokenKind::Block, "namespace"),
    (TokenKind::Function, "function"),
    (TokenKind::Type, "type"),
    (TokenKind::Member, "property"),
    (TokenKind::Attribute, "decorator"),
    (TokenKind::Number, "number"),
    (TokenKind::String, "string"),
    (TokenKind::Comment, "comment"),
];

/// Editors ask for all tokens again after every edit. Without them they ask for the range in view.
const ALL_TOKENS_UP_TO_BYTES: usize = 2 << 20;

pub(super) fn hover(context: &Context, params: HoverParams) -> Answer<Option<Hover>> {
    let (view, offset) = context.cursor(&params.text_document_position_params)?;
    let Some(hover) = view.snapshot.hover(view.file, offset)? else { return Ok(None) };
    let content = if context.client().markdown_hovers {
        MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown }
    } else {
        MarkupContent { kind: MarkupKind::PlainText, value: hover.plain_text() }
    };
    Ok(Some(Hover { contents: HoverContents::Markup(content), range: Some(view.range(hover.range)?) }))
}

pub(super) fn inlay_hints(context: &Context, params: InlayHintParams) -> Answer<Vec<InlayHint>> {
    let view = context.view(&params.text_document.uri)?;
    let hint = |hint: resil_ide::InlayHint| {
        Ok(InlayHint {
            position: view.position(hint.offset)?,
            padding_left: Some(!hint.label.starts_with(' ')),
            label: hint.label.into(),
            kind: Some(InlayHintKind::TYPE),
            text_edits: None,
            tooltip: None,
            padding_right: None,
            data: None,
        })
    };
    let range = view.offsets(params.range)?;
    let mut hints =
        view.snapshot.inlay_hints(view.file, range.clone())?.into_iter().map(hint).collect::<Answer<Vec<_>>>()?;
    // Raw SIL is full of copies that even `-Onone` removes.
    if view.snapshot.inspect(view.file, |module| module.stage())? != Some(Stage::Raw) {
        for cost in view.snapshot.costs_in(view.file, range)? {
            hints.extend(cost_hint(view, &cost)?);
        }
        hints.sort_by_key(|hint| hint.position);
    }
    Ok(hints)
}

/// `None` if it would only repeat the instruction.
fn cost_hint(view: View, cost: &Cost) -> Answer<Option<InlayHint>> {
    if cost.is_before_trap || cost.loop_depth == 0 && cost.source.is_none() {
        return Ok(None);
    }
    let mut label = cost.kind.name().to_owned();
    if cost.loop_depth > 0 {
        label += &format!(", loop depth {}", cost.loop_depth);
    }
    label.extend(cost.source.as_ref().map(|source| format!(", {}", source_line(source))));
    let mut tooltip = format!("{} {}", cost.kind.name(), cost.what).trim_end().to_owned();
    tooltip.extend(cost.inlined_from.as_ref().map(|callee| format!(", from {callee}")));
    Ok(Some(InlayHint {
        position: view.position(cost.range.end)?,
        label: label.into(),
        kind: None,
        text_edits: None,
        tooltip: Some(tooltip.into()),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    }))
}

pub(super) fn all_tokens(context: &Context, params: SemanticTokensParams) -> Answer<Option<SemanticTokensResult>> {
    let view = context.view(&params.text_document.uri)?;
    let length = view.offset(Position::new(u32::MAX, u32::MAX))?;
    Ok(if length <= ALL_TOKENS_UP_TO_BYTES { Some(tokens(context, view, 0..length)?.into()) } else { None })
}

pub(super) fn tokens_in_range(
    context: &Context,
    params: SemanticTokensRangeParams,
) -> Answer<SemanticTokensRangeResult> {
    let view = context.view(&params.text_document.uri)?;
    Ok(tokens(context, view, view.offsets(params.range)?)?.into())
}

/// Each token's position is relative to the one before, so one walk over the text gives them all.
fn tokens(context: &Context, view: View, range: Range<usize>) -> Answer<SemanticTokens> {
    let mut tokens = view.snapshot.tokens(view.file, range)?;
    for (kind, _) in TOKEN_TYPES.into_iter().filter(|(_, name)| !context.client().knows_token_type(name)) {
        tokens.retain(|token| token.kind != kind);
    }
    let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return Ok(SemanticTokens::default()) };
    let base = first.range.start;
    let text = view.snapshot.text(view.file, base..last.range.end)?;
    let (first_position, mut previous) = (view.position(base)?, 0);
    let encode = |Token { range, kind }| {
        let (start, end) = (range.start - base, range.end - base);
        let skipped = &text[previous..start];
        previous = start;
        SemanticToken {
            delta_line: skipped.matches('\n').count() as u32,
            delta_start: width(skipped.rsplit('\n').next().unwrap_or_default(), view.encoding),
            length: width(&text[start..end], view.encoding),
            token_type: TOKEN_TYPES.iter().position(|&(it, _)| it == kind).expect("the legend has every kind") as u32,
            token_modifiers_bitset: 0,
        }
    };
    let mut data: Vec<_> = tokens.into_iter().map(encode).collect();
    (data[0].delta_line, data[0].delta_start) = (first_position.line, first_position.character);
    Ok(SemanticTokens { result_id: None, data })
}

pub(super) fn folding_ranges(context: &Context, params: FoldingRangeParams) -> Answer<Vec<FoldingRange>> {
    let view = context.view(&params.text_document.uri)?;
    let fold = |lsp_types::Range { start, end }| {
        let end_line = end.line.saturating_sub(u32::from(end.character == 0));
        (start.line < end_line).then(|| FoldingRange { start_line: start.line, end_line, ..Default::default() })
    };
    Ok(view.ranges(view.snapshot.folding_ranges(view.file)?)?.into_iter().filter_map(fold).collect())
}

pub(super) fn completions(context: &Context, params: CompletionParams) -> Answer<CompletionResponse> {
    let (view, offset) = context.cursor(&params.text_document_position)?;
    let item = |completion: resil_ide::Completion| {
        Ok(CompletionItem {
            kind: Some(match completion.kind {
                CompletionKind::Instruction => CompletionItemKind::KEYWORD,
                CompletionKind::Value => CompletionItemKind::VARIABLE,
                CompletionKind::Block => CompletionItemKind::REFERENCE,
                CompletionKind::Function => CompletionItemKind::FUNCTION,
            }),
            text_edit: Some(TextEdit::new(view.range(completion.range)?, completion.label.clone()).into()),
            label: completion.label,
            detail: completion.detail,
            ..Default::default()
        })
    };
    let items = view.snapshot.completions(view.file, offset)?.into_iter().map(item).collect::<Answer<_>>()?;
    // The list is capped, so a longer prefix may bring others.
    Ok(CompletionList { is_incomplete: true, items }.into())
}
