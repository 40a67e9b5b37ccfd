//! Addresses, credentials and the rules of single providers.

use belay_engine::model::{ModelRequest, Wants};
use belay_models::Profile;
use serde_json::{Value as Json, json};

use crate::rig::{Rig, Sample, after_a_strangers_call, question, rejects, tool};

/// Cargo sets this variable for every test, to `belay-models`.
const KEY: &str = "api_key_env = \"CARGO_PKG_NAME\"";

fn head(profile: &str, protocol: &'static str) -> String {
    let rig = Rig::with_profile(profile, [Sample::new(protocol, "answer").whole()]);
    rig.ask(&question()).unwrap();
    rig.server.received().remove(0).head
}

#[test]
fn each_provider_is_asked_at_its_own_path_with_the_key_in_its_own_header() {
    let old_azure = "/openai/deployments/d?api-version=2024-10-21";
    for (provider, base, protocol, path, header) in [
        ("openai", "/v1", "chat", "/v1/chat/completions", "authorization: Bearer"),
        ("anthropic", "", "anthropic", "/v1/messages", "x-api-key:"),
        ("azure", "", "responses", "/openai/v1/responses", "api-key:"),
        ("azure", "/openai/v1/", "responses", "/openai/v1/responses", "api-key:"),
        ("azure", old_azure, "chat", "/openai/deployments/d/chat/completions?api-version=2024-10-21", "api-key:"),
        ("gemini", "", "gemini", "/v1beta/models/a%3A1%2Fb:streamGenerateContent?alt=sse", "x-goog-api-key:"),
        ("gemini", "/v1beta/openai/", "chat", "/v1beta/openai/chat/completions", "authorization: Bearer"),
        ("bedrock", "", "converse", "/model/a%3A1%2Fb/converse-stream", "authorization: Bearer"),
    ] {
        let head =
            head(&format!("provider = \"{provider}\"\nname = \"a:1/b\"\nbase_url = \"URL{base}\"\n{KEY}"), protocol);
        assert!(head.starts_with(&format!("POST {path} ")), "{head}");
        assert!(
            head.contains(&format!("\n{header} belay-models")) && head.matches("belay-models").count() == 1,
            "{head}"
        );
    }
}

#[test]
fn a_profile_sends_its_own_headers() {
    let head = head("headers = { X-Team = \"pay\" }\nheaders_env = { X-Key = \"CARGO_PKG_NAME\" }", "chat");
    assert!(head.contains("x-team: pay") && head.contains("x-key: belay-models"), "{head}");
}

#[test]
fn a_connection_without_tls_is_not_used_twice() {
    assert!(head("", "chat").contains("connection: close"));
}

#[test]
fn the_usual_key_is_only_for_the_providers_own_address() {
    let secrets = |more: &str| toml::from_str::<Profile>(&format!("name = \"m\"\n{more}")).unwrap().secret_names();
    assert_eq!(secrets(""), ["OPENAI_API_KEY"]);
    assert!(secrets("base_url = \"https://example.com\"").is_empty());
    assert_eq!(secrets("provider = \"azure\"\nbase_url = \"https://r.openai.azure.com\""), ["AZURE_OPENAI_API_KEY"]);
    assert!(secrets("provider = \"azure\"\nbase_url = \"https://r.openai.azure.com.example.com\"").is_empty());
}

#[test]
fn what_a_profile_lacks_is_found_without_a_request() {
    for (profile, lack) in [
        ("api_key_env = \"BELAY_UNSET_KEY\"", "BELAY_UNSET_KEY is not set"),
        ("provider = \"ollama\"\nheaders = { \"a b\" = \"c\" }", "the header \"a b\""),
        ("provider = \"bedrock\"\nregion = \"example.com/\"", "needs a `region`"),
    ] {
        let error = toml::from_str::<Profile>(&format!("name = \"m\"\n{profile}")).unwrap().check().unwrap_err();
        assert!(error.to_string().contains(lack), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_printed_token_goes_as_a_bearer_is_printed_once_and_is_blanked() {
    let profile = "provider = \"azure\"\ncredentials_command = [\"sh\", \"-c\", \"echo entra-$$\"]";
    let rig = Rig::with_profile(profile, vec![Sample::new("responses", "answer").whole(); 2]);
    rig.ask(&question()).unwrap();
    rig.ask(&question()).unwrap();
    let tokens: Vec<String> = rig
        .server
        .received()
        .iter()
        .map(|request| request.head.lines().filter(|line| line.contains("entra-")).collect())
        .collect();
    assert!(tokens[0].starts_with("authorization: Bearer entra-") && tokens[0] == tokens[1], "{tokens:?}");

    let rig = Rig::with_profile(
        "credentials_command = [\"echo\", \"entra-token\"]",
        [rejects(401, "", "entra-token expired")],
    );
    assert!(rig.ask(&question()).unwrap_err().to_string().ends_with("[secret] expired"));
}

#[cfg(unix)]
#[test]
fn bedrock_signs_with_the_keys_that_a_command_prints() {
    let keys = r#"{"Version": 1, "AccessKeyId": "AKID", "SecretAccessKey": "hidden", "SessionToken": "session"}"#;
    let head = head(
        &format!("provider = \"bedrock\"\nregion = \"eu-west-1\"\ncredentials_command = ['echo', '{keys}']"),
        "converse",
    );
    assert!(
        head.contains("AWS4-HMAC-SHA256 Credential=AKID/") && head.contains("/eu-west-1/bedrock/aws4_request"),
        "{head}"
    );
    assert!(head.contains("x-amz-security-token: session") && !head.contains("hidden"), "{head}");
}

#[test]
fn mistrals_tokenizer_gets_short_ids_and_no_user_straight_after_a_result() {
    for profile in ["provider = \"mistral\"", "name = \"mistralai/Devstral-Small\""] {
        let rig = Rig::with_profile(profile, [Sample::new("chat", "answer").whole()]);
        rig.ask(&after_a_strangers_call()).unwrap();
        let messages = &rig.last_body()["messages"];
        let roles: Json = messages.as_array().unwrap().iter().map(|message| message["role"].clone()).collect();
        assert_eq!(roles, json!(["system", "user", "assistant", "tool", "assistant", "user"]));
        assert_eq!([&messages[2]["tool_calls"][0]["id"], &messages[3]["tool_call_id"]], ["call00000"; 2]);
    }
}

#[test]
fn anthropic_gets_an_optional_enum_without_its_type() {
    let colour = json!({ "type": ["string", "null"], "enum": ["red", null] });
    let wants = Wants::Json(json!({ "type": "object", "properties": { "colour": colour } }));
    let rig = Rig::new("anthropic", [Sample::new("anthropic", "answer").whole()]);
    rig.ask(&ModelRequest { wants, ..question() }).unwrap();
    assert_eq!(
        rig.last_body()["output_config"]["format"]["schema"]["properties"]["colour"],
        json!({ "enum": ["red", null] })
    );
}

#[test]
fn bedrock_gets_no_tool_blocks_in_a_request_without_tools() {
    let rig = Rig::new("converse", [Sample::new("converse", "answer").whole()]);
    rig.ask(&ModelRequest { wants: Wants::Text, ..after_a_strangers_call() }).unwrap();
    let body = rig.last_body().to_string();
    assert!(!body.contains("tool") && body.contains("<result>a drink</result>"), "{body}");
}

#[test]
fn an_option_keeps_the_fields_beside_it() {
    let profile =
        "provider = \"gemini\"\noptions = { generationConfig = { thinkingConfig = { thinkingLevel = \"LOW\" } } }";
    let rig = Rig::with_profile(profile, [Sample::new("gemini", "answer").whole()]);
    rig.ask(&question()).unwrap();
    let expected = json!({ "maxOutputTokens": 32000, "thinkingConfig": { "thinkingLevel": "LOW" } });
    assert_eq!(rig.last_body()["generationConfig"], expected);
}

#[test]
fn chinese_names_of_tools_and_parameters_travel_under_stand_ins() {
    let mut chinese = tool("查词");
    chinese.parameters = json!({ "type": "object", "properties": { "词": { "type": "string" } }, "required": ["词"] });
    let request = ModelRequest { wants: Wants::Call { tools: vec![chinese], or_text: true }, ..question() };
    let rig = Rig::new("anthropic", [Sample::new("anthropic", "answer").whole()]);
    rig.ask(&request).unwrap();
    let offered = &rig.last_body()["tools"][0];
    let (name, parameter) = (offered["name"].to_string(), offered["input_schema"]["required"][0].to_string());
    assert!(name.is_ascii() && parameter.is_ascii());

    let call = Sample::new("anthropic", "call").replace("\"look_up\"", &name).replace("\"word\"", &parameter);
    let call = Rig::new("anthropic", [call.whole()]).ask(&request).unwrap().calls.remove(0);
    assert!(call.name == "查词" && call.arguments.contains(r#""词":"茶""#), "{call:?}");
}
