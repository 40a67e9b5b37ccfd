//! A real model behind llama.cpp, which speaks three of the protocols.

use belay_engine::model::{Message, ModelRequest, Wants};
use belay_ir::time::Duration;

use crate::rig::{Rig, block_on};

#[test]
#[ignore = "needs llama.cpp's server, with its address in LLAMA_URL and any key in LLAMA_API_KEY"]
fn llama_cpp_streams_twice_in_a_row_in_each_protocol() {
    let url = std::env::var("LLAMA_URL").expect("LLAMA_URL must be the address of llama.cpp, ending in /v1");
    let key = if std::env::var("LLAMA_API_KEY").is_ok() { "api_key_env = \"LLAMA_API_KEY\"" } else { "" };
    let messages = vec![Message::User("Name three colours.".into()).into()];
    let request = ModelRequest { system: "Be brief.".into(), messages, wants: Wants::Text };
    for protocol in ["chat", "responses", "anthropic"] {
        let profile =
            format!("protocol = \"{protocol}\"\nbase_url = \"{url}\"\n{key}\ntemperature = 0\nmax_tokens = 8");
        let rig = Rig::with_profile(&profile, []);
        block_on(async {
            for _ in 0..2 {
                let reply = rig.models.ask("default", &request, Duration::seconds(300), &rig.host).await.unwrap();
                let pieces = rig.shown();
                println!("{protocol}: {pieces:?}, {} tokens, {:?}", reply.tokens, reply.stop);
                assert!(pieces.len() > 2 && reply.text.starts_with(&pieces.concat()), "{pieces:?} {reply:?}");
                assert!((3..=8).contains(&(reply.tokens - reply.prompt_tokens)), "{reply:?}");
            }
        });
    }
}
