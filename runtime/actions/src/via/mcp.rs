//! `via mcp`: calls a tool, and says what its answer proves.

use belay_engine::Reply;
use belay_engine::log::ErrorKind;
use belay_ir::text;
use rmcp::model::ErrorCode;

use super::Attempt;
use crate::mcp::{McpError, ToolCall, into_reply, is_refusal};
use crate::outcome::{Outcome, maybe_sent};

pub(super) async fn send(attempt: &Attempt<'_>, server: &str, tool: &str) -> Outcome {
    let (_, client) = attempt.server(server)?;
    let call = ToolCall {
        run: &attempt.call.caller().run,
        tool,
        arguments: attempt.call.args(),
        traceparent: attempt.traceparent.as_deref(),
    };
    let unproven = |words: &str| {
        maybe_sent(ErrorKind::Failed, format!("the MCP server `{server}` failed: {}", text::clip(words, 600)))
    };

    match client.call_tool(&call, &attempt.delivery).await {
        Ok(result) => {
            let reply = into_reply(result, tool)?;
            if reply.failed && attempt.call.is_write() && reports_a_crash(&reply.raw) {
                return Err(unproven(&reply.raw));
            }
            Ok(reply)
        }
        // A read has nothing to prove, so `fails when` may judge its error.
        Err(McpError::Rpc(error))
            if is_refusal(error.code) || (!attempt.call.is_write() && error.code != ErrorCode::INTERNAL_ERROR) =>
        {
            Ok(Reply { raw: error.message.into_owned(), status: error.code.0.into(), failed: true, ..Reply::default() })
        }
        Err(error) => Err(error.into_action_error(server)),
    }
}

/// `isError` is a tool's own word that it failed. The official SDKs also use it when the tool never got to say, and
/// then word it in these ways.
fn reports_a_crash(words: &str) -> bool {
    // Python's gives the tool's name and no reason after an exception that the tool did not expect.
    let last_part = words.rsplit(": ").next().unwrap_or_default();
    if last_part.starts_with("Error executing tool ") || last_part.starts_with("Error reading resource ") {
        return true;
    }
    // A result is checked against its schema after the work.
    if words.contains("Output validation error") {
        return true;
    }
    // A gateway passes on the error of the server behind it.
    let Some((_, quoted)) = words.split_once("MCP error ") else { return false };
    let code = quoted.split(':').next().unwrap_or_default();
    code.parse().is_ok_and(|code| !is_refusal(ErrorCode(code)))
}
