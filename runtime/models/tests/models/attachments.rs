//! Images and PDFs.

use belay_engine::model::{Attachment, BadAttachment, Message, ModelRequest};

use crate::rig::{PROTOCOLS, Rig, Sample, after_a_strangers_call, question};

fn with(mut request: ModelRequest, attachments: Vec<Attachment>) -> ModelRequest {
    request.messages.push(Message::Attachments(attachments).into());
    request
}

fn pdf(name: &str, bytes: usize) -> Attachment {
    let mut content = format!("%PDF-{name}").into_bytes();
    content.resize(bytes, b' ');
    Attachment::read(name, content).unwrap()
}

#[test]
fn a_file_is_known_by_its_content_and_held_to_the_limit() {
    assert_eq!(Attachment::read("a.png", b"\xff\xd8\xff\xe0".to_vec()).unwrap().media_type, "image/jpeg");
    assert_eq!(Attachment::read("a.png", b"<html>".to_vec()), Err(BadAttachment::UnknownKind("a.png".into())));
    assert_eq!(Attachment::read("a", vec![0; Attachment::MAX_BYTES + 1]), Err(BadAttachment::TooLarge("a".into())));
}

#[test]
fn a_reference_is_filled_from_the_host_in_every_protocol() {
    let image = Attachment { content: None, ..Attachment::read("照片.png", b"\x89PNG\r\n".to_vec()).unwrap() };
    for protocol in PROTOCOLS {
        let mut rig = Rig::new(protocol, [Sample::new(protocol, "answer").whole()]);
        rig.host.files.insert(image.id.clone(), b"\x89PNG\r\n".to_vec());
        rig.ask(&with(after_a_strangers_call(), vec![image.clone(), pdf("a", 6)])).unwrap();
        let body = rig.last_body().to_string();
        assert!(body.contains("iVBORw0K") && body.contains("JVBERi1h") && body.contains("照片.png"), "{body}");
    }
}

#[test]
fn the_model_is_told_of_a_file_that_it_cannot_be_shown() {
    let rig = Rig::new("chat", [Sample::new("chat", "answer").whole()]);
    let lost = Attachment { content: None, ..pdf("lost", 20) };
    let old = Attachment { bytes: 8 << 20, ..pdf("old", 20) };
    let new = Attachment { bytes: 8 << 20, ..pdf("new", 20) };
    rig.ask(&with(question(), vec![old, new, lost, Attachment::new("song", "audio/wav", vec![1])])).unwrap();
    let body = rig.last_body().to_string().replace("\\\"", "");
    for told in ["old is left out", "lost is no longer stored", "song is neither an image nor a PDF"] {
        assert!(body.contains(told), "{body}");
    }
    assert_eq!(body.matches("file_data").count(), 1);
}

#[test]
fn a_files_encoding_does_not_count_against_the_context() {
    let rig = Rig::with_profile("context_tokens = 4096", [Sample::new("chat", "answer").whole()]);
    assert!(rig.ask(&with(question(), vec![pdf("a", 100_000)])).is_ok());
}
