//! Cuts a decision's prompt to the room that there is. The system text, the facts and the user's words stay whole.

use std::sync::Arc;

use belay_ir::text;

use crate::model::{Message, ModelRequest, Wants, estimate_tokens};

/// What is left of a result that has been cut.
const STUB: usize = 160;
/// About what providers count for an image or a page.
const ATTACHMENT_TOKENS: u64 = 1500;

pub(super) fn size(request: &ModelRequest) -> u64 {
    let of_message = |message: &Message| match message {
        Message::User(text) => estimate_tokens(text),
        Message::Attachments(files) => files.len() as u64 * ATTACHMENT_TOKENS,
        Message::Assistant { text, reasoning, calls, .. } => {
            let calls = calls.iter().flat_map(|(call, result)| [&call.name, &call.arguments, result]);
            calls.chain([text]).chain(reasoning).map(|text| estimate_tokens(text) + 8).sum()
        }
    };
    let tools = if let Wants::Call { tools, .. } = &request.wants { &tools[..] } else { &[] };
    let tools = tools
        .iter()
        .map(|tool| estimate_tokens(&tool.description) + estimate_tokens(&tool.parameters.to_string()) + 16);
    estimate_tokens(&request.system)
        + request.messages.iter().map(|message| of_message(message)).chain(tools).sum::<u64>()
}

/// `is_work` says which messages are replies, results and notes. `refused` is the smallest prompt that was too long.
pub(super) fn fit(
    request: &mut ModelRequest,
    is_work: &[bool],
    room: Option<u64>,
    refused: Option<u64>,
    is_retry: bool,
) {
    let retry = is_retry.then(|| room.unwrap_or(u64::MAX).min(size(request)) / 2);
    let Some(room) = [room, refused.map(|tokens| tokens / 2), retry].into_iter().flatten().min() else { return };
    let work: Vec<usize> = (0..is_work.len()).filter(|position| is_work[*position]).collect();
    let (older, latest) = work.split_at(work.len().saturating_sub(1));
    // Old results go first, then old rounds, and last the result that the model has yet to see.
    for position in older {
        if size(request) > room {
            shorten(&mut request.messages[*position], STUB);
        }
    }
    let mut dropped = 0;
    while dropped < older.len() && size(request) > room {
        request.messages.remove(older[dropped] - dropped);
        dropped += 1;
    }
    let mut most = 16_000;
    while let Some(position) = latest.first().filter(|_| size(request) > room && most >= STUB) {
        shorten(&mut request.messages[position - dropped], most);
        most /= 2;
    }
}

fn shorten(message: &mut Arc<Message>, most: usize) {
    match Arc::make_mut(message) {
        // A block keeps the tag that closes it, so that what follows is not taken for data.
        Message::User(block) => {
            if let Some((body, tag)) = block.rsplit_once('\n') {
                *block = format!("{}\n{tag}", text::clip(body, most));
            }
        }
        Message::Attachments(_) => {}
        Message::Assistant { text, calls, .. } => {
            for words in calls.iter_mut().map(|(_, result)| result).chain([text]) {
                *words = text::clip(words, most);
            }
        }
    }
}
