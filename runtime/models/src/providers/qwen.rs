//! Qwen, at Alibaba Cloud's Model Studio.

use super::{Provider, Quirks};
use crate::Profile;

#[derive(Debug)]
pub(super) struct Qwen;

impl Provider for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://dashscope.aliyuncs.com/compatible-mode/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("DASHSCOPE_API_KEY")
    }

    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { takes_schemas: false, embedding_batch: 10, quota_passes: true, ..Quirks::default() }
    }
}
