//! Turns the bytes that an action gave into text or an attachment, changing nothing in them.

use std::io::Read;

use belay_engine::ActionError;
use belay_engine::log::ErrorKind;
use belay_engine::model::Attachment;
use belay_net::{BodyError, MAX_RESULT};
use encoding_rs::{Encoding, UTF_8};
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use mime::Mime;
use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap};

use crate::outcome::maybe_sent;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ContentError {
    #[error(transparent)]
    Body(#[from] BodyError),
    #[error("the reply has the content coding `{0}`, which was not asked for; Belay reads gzip and deflate")]
    UnknownCoding(String),
    #[error("the reply says that it is {0}, and cannot be unpacked: {1}")]
    Corrupt(String, std::io::Error),
    #[error("the reply is not text: it is not valid {0}")]
    NotText(&'static str),
}

/// There was a reply, so the action may have done its work.
impl From<ContentError> for ActionError {
    fn from(error: ContentError) -> Self {
        match error {
            ContentError::Body(BodyError::Broken(_)) => maybe_sent(ErrorKind::Unavailable, error),
            _ => maybe_sent(ErrorKind::BadResult, error),
        }
    }
}

pub(crate) fn media_type(headers: &HeaderMap) -> Option<Mime> {
    headers.get(CONTENT_TYPE)?.to_str().ok()?.parse().ok()
}

pub(crate) fn is_stream(response: &Response) -> bool {
    media_type(response.headers()).is_some_and(|media_type| media_type.essence_str() == "text/event-stream")
}

/// The body without its content codings. The size limit holds before and after unpacking.
pub(crate) async fn unpacked_body(response: Response) -> Result<Vec<u8>, ContentError> {
    let mut codings = Vec::new();
    for header in response.headers().get_all(CONTENT_ENCODING) {
        let listed = String::from_utf8_lossy(header.as_bytes()).to_ascii_lowercase();
        codings.extend(listed.split(',').map(|coding| coding.trim().to_owned()));
    }
    let mut body = belay_net::read_body(response).await?;
    // They are listed in the order in which they were applied.
    while let Some(coding) = codings.pop()
        && !body.is_empty()
    {
        body = unpack(&body, coding)?;
    }
    Ok(body)
}

fn unpack(packed: &[u8], coding: String) -> Result<Vec<u8>, ContentError> {
    let decoder: Box<dyn Read> = match coding.as_str() {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(packed)),
        "deflate" => Box::new(ZlibDecoder::new(packed)),
        "br" | "zstd" | "compress" => return Err(ContentError::UnknownCoding(coding)),
        // `identity`, or a word that is no coding, as when a server puts its charset here.
        _ => Box::new(packed),
    };
    let mut body = Vec::new();
    decoder.take(MAX_RESULT as u64 + 1).read_to_end(&mut body).map_err(|error| ContentError::Corrupt(coding, error))?;
    if body.len() > MAX_RESULT { Err(BodyError::TooLarge.into()) } else { Ok(body) }
}

/// Reads by a byte order mark, else by the declared charset, else as UTF-8. Line endings stay as they are.
pub(crate) fn text(bytes: &[u8], declared: Option<&Mime>) -> Result<String, ContentError> {
    let charset = declared.and_then(|media_type| media_type.get_param(mime::CHARSET));
    let encoding = charset.and_then(|label| Encoding::for_label(label.as_str().as_bytes()));
    match encoding.unwrap_or(UTF_8).decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(ContentError::NotText(encoding.name())),
    }
}

/// The words of a failure are worth having even if some of them cannot be read.
pub(crate) fn lossy_text(bytes: &[u8], declared: Option<&Mime>) -> String {
    text(bytes, declared).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned())
}

/// An image or a PDF that a model can be shown. What is declared to be anything else is not looked into, since a
/// text may begin as one of them does.
pub(crate) fn attachment(name: &str, declared: &Mime, bytes: &[u8]) -> Option<Attachment> {
    let is_binary = declared.type_() == mime::IMAGE || [mime::PDF, mime::OCTET_STREAM].contains(&declared.subtype());
    if is_binary { Attachment::read(name, bytes.to_vec()).ok() } else { None }
}

/// What stands in a result's text where the attachment was.
pub(crate) fn caption(attachment: &Attachment) -> String {
    format!("[{}: {}, {} bytes]", attachment.name, attachment.media_type, attachment.bytes)
}
