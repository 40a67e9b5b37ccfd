//! Nearness by vector, from any endpoint that imitates OpenAI's `/embeddings`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use belay_engine::model::{ModelReply, estimate_tokens};
use belay_ir::time::Duration;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::protocols::Chat;
use crate::reply::Usage;
use crate::{Asking, Cached, Error, json, transport};

const KEPT_FOR: Duration = Duration::seconds(30 * 86_400);
/// The rest count as not near at all.
const MOST_RANKED: usize = 100;
/// Beyond this many batches, all are read from the store again.
const MOST_HELD: usize = 4096;

/// A byte for each dimension changes nearness by about a hundredth, and takes a quarter of the room.
type Vector = Vec<i8>;

/// The batches of passages that this process has met.
#[derive(Default)]
pub(crate) struct Vectors(Mutex<HashMap<String, Arc<[Vector]>>>);

impl Vectors {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Arc<[Vector]>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Embedding {
    index: Option<u64>,
    embedding: Vec<f64>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    total_tokens: Option<u64>,
}

/// How near a document is to the query.
#[derive(Clone, Copy)]
struct Nearness {
    first_passage: f32,
    nearest_passage: f32,
}

/// Answers a request that wants the nearest documents.
pub(crate) async fn nearest(
    asking: Asking<'_>,
    query: &[(String, u32)],
    documents: &[Vec<String>],
) -> Result<ModelReply, Error> {
    let mut embedder = Embedder::new(asking)?;
    let centre = embedder.centre(query).await?;
    let mut owners = Vec::new();
    let mut passages = Vec::new();
    for (owner, document) in documents.iter().enumerate() {
        owners.extend(document.iter().map(|_| owner));
        passages.extend(document.iter().map(String::as_str));
    }
    let size = asking.model.profile.quirks().embedding_batch;
    let mut nearness = vec![None; documents.len()];
    for (owners, batch) in owners.chunks(size).zip(passages.chunks(size)) {
        let vectors = embedder.remembered(batch, centre.len()).await?;
        for (owner, vector) in owners.iter().zip(vectors.iter()) {
            let along: f32 = centre.iter().zip(vector).map(|(one, other)| one * f32::from(*other)).sum();
            let near = along / length(vector);
            let known = nearness[*owner].get_or_insert(Nearness { first_passage: near, nearest_passage: near });
            known.nearest_passage = near.max(known.nearest_passage);
        }
    }
    Ok(ModelReply {
        text: json!(ranking(&nearness)).to_string(),
        tokens: embedder.tokens,
        prompt_tokens: embedder.tokens,
        cost: asking.model.profile.cost(Usage { input: embedder.tokens, ..Usage::default() }),
        ..ModelReply::default()
    })
}

struct Embedder<'a> {
    asking: Asking<'a>,
    url: Url,
    /// Used so far.
    tokens: u64,
}

impl<'a> Embedder<'a> {
    fn new(asking: Asking<'a>) -> Result<Self, Error> {
        let url = belay_net::join(&asking.model.profile.address(&Chat)?, "/embeddings");
        Ok(Self { asking, url, tokens: 0 })
    }

    /// The weighted sum of the query's directions.
    async fn centre(&mut self, query: &[(String, u32)]) -> Result<Vec<f32>, Error> {
        let texts: Vec<&str> = query.iter().map(|(text, _)| text.as_str()).collect();
        let vectors = self.embed(&texts).await?;
        let mut centre = vec![0.0; vectors.first().map_or(0, Vec::len)];
        for (vector, (_, weight)) in vectors.iter().zip(query) {
            let scale = *weight as f32 / length(vector);
            for (sum, part) in centre.iter_mut().zip(vector) {
                *sum += f32::from(*part) * scale;
            }
        }
        Ok(centre)
    }

    /// From this process, else from the store, else from the provider.
    async fn remembered(&mut self, batch: &[&str], dimensions: usize) -> Result<Arc<[Vector]>, Error> {
        let Asking { model, host, .. } = self.asking;
        let key = belay_ir::digest(json!([self.url.as_str(), model.profile.name, dimensions, batch]).to_string());
        if let Some(vectors) = model.vectors.lock().get(&key) {
            return Ok(vectors.clone());
        }
        let stored = host.cached(Cached::Vectors, &key).and_then(|json| serde_json::from_value(json).ok());
        let vectors: Vec<Vector> = match stored {
            Some(vectors) => vectors,
            None => {
                let vectors = self.embed(batch).await?;
                host.keep(Cached::Vectors, &key, json!(vectors), KEPT_FOR);
                vectors
            }
        };
        let mut held = model.vectors.lock();
        if held.len() >= MOST_HELD {
            held.clear();
        }
        Ok(held.entry(key).or_insert(vectors.into()).clone())
    }

    async fn embed(&mut self, texts: &[&str]) -> Result<Vec<Vector>, Error> {
        let profile = &self.asking.model.profile;
        let mut body = json!({ "model": profile.name, "input": texts, "encoding_format": "float" });
        json::merge(&mut body, &Json::Object(profile.options.clone()));
        let response = transport::send(self.asking, &Chat, self.url.clone(), Some(body.to_string())).await?;
        let reply = transport::read_text(response).await?;
        let Ok(mut reply) = serde_json::from_str::<Embeddings>(&reply) else {
            transport::parse(&reply)?;
            return Err(Error::NoVectors);
        };
        let counted = reply.usage.and_then(|counts| counts.prompt_tokens.or(counts.total_tokens));
        let tokens = counted.unwrap_or_else(|| texts.iter().map(|text| estimate_tokens(text)).sum());
        self.tokens = self.tokens.saturating_add(tokens);
        reply.data.sort_by_key(|item| item.index);
        let vectors: Vec<Vector> = reply.data.iter().map(|item| quantize(&item.embedding)).collect();
        let is_even = vectors.iter().all(|vector| !vector.is_empty() && vector.len() == vectors[0].len());
        if vectors.len() != texts.len() || !is_even {
            return Err(Error::NoVectors);
        }
        Ok(vectors)
    }
}

fn quantize(numbers: &[f64]) -> Vector {
    let largest = numbers.iter().map(|number| number.abs()).fold(f64::MIN_POSITIVE, f64::max);
    numbers.iter().map(|number| (number / largest * 127.0).round() as i8).collect()
}

fn length(vector: &[i8]) -> f32 {
    vector.iter().map(|part| f32::from(*part).powi(2)).sum::<f32>().sqrt().max(1.0)
}

/// Models differ in how near they put unrelated texts, so the scale runs from the last that is ranked to the first.
fn ranking(nearness: &[Option<Nearness>]) -> Vec<(usize, i32)> {
    let mut ranked = Vec::new();
    for (position, near) in nearness.iter().enumerate() {
        if let Some(near) = near {
            ranked.push((position, 0.3 * near.first_passage + 0.7 * near.nearest_passage));
        }
    }
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    ranked.truncate(MOST_RANKED);
    let best = ranked.first().map_or(0.0, |(_, near)| *near);
    let worst = ranked.last().map_or(0.0, |(_, near)| *near);
    ranked.into_iter().map(|(position, near)| (position, ((near - worst) / (best - worst) * 1000.0) as i32)).collect()
}
