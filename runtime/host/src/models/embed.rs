//! Nearness by vector, from any `/v1/embeddings` endpoint.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use belay_engine::model::{ModelError, ModelReply, estimate_tokens};
use belay_ir::time::Duration;
use serde_json::{Value as Json, json};

use super::Used;
use super::provider::Provider;
use crate::Runtime;
use crate::config::Profile;
use crate::store::{Key, Kind};

const KEPT_FOR: Duration = Duration::seconds(30 * 86_400);
/// The rest count as not near at all.
const MOST_RANKED: usize = 100;
/// Beyond this many batches, all are read from the store again.
const MOST_HELD: usize = 4096;

/// A byte for each dimension changes nearness by about a hundredth, and takes a quarter of the room.
type Vector = Vec<i8>;

/// The batches of passages that this process has met.
#[derive(Default)]
pub(crate) struct Vectors(Mutex<HashMap<Key, Arc<[Vector]>>>);

impl Runtime {
    pub(super) async fn nearest(
        &self,
        profile: &Profile,
        query: &[(String, u32)],
        documents: &[Vec<String>],
    ) -> Result<ModelReply, ModelError> {
        let (mut used, texts) = (Used::default(), Vec::from_iter(query.iter().map(|(text, _)| text)));
        let asked = self.embed(profile, &texts, &mut used).await?;
        let mut centre = vec![0.0; asked.first().map_or(0, Vec::len)];
        for (vector, (_, weight)) in asked.iter().zip(query) {
            let scale = *weight as f32 / length(vector);
            centre.iter_mut().zip(vector).for_each(|(sum, part)| *sum += f32::from(*part) * scale);
        }
        let (owners, passages): (Vec<usize>, Vec<&String>) = documents
            .iter()
            .enumerate()
            .flat_map(|(owner, passages)| passages.iter().map(move |text| (owner, text)))
            .unzip();
        // Qwen takes ten texts at a time.
        let size = if profile.provider == Provider::Qwen { 10 } else { 32 };
        let mut nearness = vec![None; documents.len()];
        for (owners, batch) in owners.chunks(size).zip(passages.chunks(size)) {
            for (owner, vector) in owners.iter().zip(&*self.vectors_of(profile, batch, centre.len(), &mut used).await?)
            {
                let along = centre.iter().zip(vector).map(|(one, other)| one * f32::from(*other)).sum::<f32>();
                let near = along / length(vector);
                let (_, nearest) = nearness[*owner].get_or_insert((near, near));
                *nearest = near.max(*nearest);
            }
        }
        Ok(used.charge(profile, ModelReply { text: json!(ranking(nearness)).to_string(), ..ModelReply::default() }))
    }

    async fn vectors_of(
        &self,
        profile: &Profile,
        batch: &[&String],
        dimensions: usize,
        used: &mut Used,
    ) -> Result<Arc<[Vector]>, ModelError> {
        let key =
            Key::new(Kind::Vectors, &(profile.endpoint(true).map(String::from), &profile.name, dimensions, batch));
        let held = || self.vectors.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vectors) = held().get(&key) {
            return Ok(vectors.clone());
        }
        let vectors: Arc<[Vector]> = match self.store.cached::<Vec<Vector>>(&key) {
            Some((vectors, _)) => vectors.into(),
            None => {
                let vectors = self.embed(profile, batch, used).await?;
                self.store.keep(&key, &vectors, KEPT_FOR);
                vectors.into()
            }
        };
        let mut held = held();
        if held.len() >= MOST_HELD {
            held.clear();
        }
        Ok(held.entry(key).or_insert(vectors).clone())
    }

    async fn embed(&self, profile: &Profile, texts: &[&String], used: &mut Used) -> Result<Vec<Vector>, ModelError> {
        let mut body = json!({ "model": profile.name, "input": texts, "encoding_format": "float" });
        profile.options.iter().for_each(|(name, value)| body[name] = value.clone());
        let reply = self.post(profile, true, body.to_string()).await?.unwrap_or_default();
        let counted = reply["usage"]["prompt_tokens"].as_u64().or(reply["usage"]["total_tokens"].as_u64());
        used.input =
            used.input.saturating_add(counted.unwrap_or_else(|| texts.iter().map(|text| estimate_tokens(text)).sum()));
        let mut items: Vec<&Json> = reply["data"].as_array().into_iter().flatten().collect();
        items.sort_by_key(|item| item["index"].as_u64());
        let vectors: Option<Vec<Vector>> = items.into_iter().map(|item| quantize(&item["embedding"])).collect();
        let is_whole =
            |all: &Vec<Vector>| all.len() == texts.len() && all.iter().all(|each| each.len() == all[0].len());
        vectors.filter(is_whole).ok_or_else(|| {
            ModelError::new("its reply does not have one vector for each text; check `name` and `base_url`", false)
        })
    }
}

fn quantize(numbers: &Json) -> Option<Vector> {
    let numbers: Vec<f64> = numbers.as_array()?.iter().map(Json::as_f64).collect::<Option<_>>()?;
    let largest = numbers.iter().map(|number| number.abs()).reduce(f64::max)?.max(f64::MIN_POSITIVE);
    Some(numbers.iter().map(|number| (number / largest * 127.0).round() as i8).collect())
}

fn length(vector: &[i8]) -> f32 {
    vector.iter().map(|part| f32::from(*part).powi(2)).sum::<f32>().sqrt().max(1.0)
}

/// For each document, the nearness of its first passage and of its nearest.
/// Models differ in how near they put unrelated texts, so the scale runs from the last that is ranked to the first.
fn ranking(nearness: Vec<Option<(f32, f32)>>) -> Vec<(usize, i32)> {
    let blend = |(position, near): (usize, Option<(f32, f32)>)| {
        near.map(|(first, nearest)| (position, 0.3 * first + 0.7 * nearest))
    };
    let mut ranked: Vec<(usize, f32)> = nearness.into_iter().enumerate().filter_map(blend).collect();
    ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
    ranked.truncate(MOST_RANKED);
    let (best, worst) = (ranked.first().map_or(0.0, |each| each.1), ranked.last().map_or(0.0, |each| each.1));
    ranked.into_iter().map(|(position, near)| (position, ((near - worst) / (best - worst) * 1000.0) as i32)).collect()
}
