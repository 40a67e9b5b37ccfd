//! From text to the terms that are matched: names split, English stemmed, Chinese segmented.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

const STOP: &str = "a an the and or but if then so of to in on at for from by with as into about is are was were be been being am do does did \
    have has had can could would should will shall may might must i we you he she it they us them our your their its this that these those \
    there here please just also any some not no s t d ll ve re m need want like use using used tool tools \
    的 了 吗 呢 吧 啊 把 被 在 是 和 与 或 请 帮 帮我 一下 一个 这个 那个 这 那 个 我 我们 你 给 要 想 都 也 就 上 里 下 到 有";

/// Its dictionary takes a moment to load, which text with no Chinese never pays.
static CHINESE: LazyLock<jieba_rs::Jieba> = LazyLock::new(jieba_rs::Jieba::new);

static STOP_WORDS: LazyLock<std::collections::HashSet<&str>> = LazyLock::new(|| STOP.split_whitespace().collect());

/// For each word or phrase of everyday speech, the words that descriptions use for it.
static SYNONYMS: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Vec<_>>::new();
    for (formal, everyday) in include_str!("synonyms.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(':'))
    {
        for phrase in everyday.split(',').map(str::trim) {
            let key = if phrase.contains(is_han) {
                phrase.into()
            } else {
                words(phrase).iter().map(|word| stem(word)).collect::<Vec<_>>().join(" ")
            };
            all.entry(key).or_default().extend(formal.split_whitespace().map(String::from));
        }
    }
    all
});

pub(crate) fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into()
}

/// In lower case, split at punctuation, at `_` and between `camelCase` humps.
pub(super) fn words(text: &str) -> Vec<String> {
    let (mut all, mut last) = (vec![String::new()], ' ');
    for c in text.chars() {
        if !c.is_alphanumeric() || is_han(c) != is_han(last) || (c.is_uppercase() && last.is_lowercase()) {
            all.push(String::new());
        }
        all.last_mut().into_iter().for_each(|word| word.extend(c.to_lowercase().filter(|c| c.is_alphanumeric())));
        last = c;
    }
    let segment = |run: String| match run.contains(is_han) {
        true => CHINESE.cut_for_search(&run, true).into_iter().map(|token| token.word.into()).collect(),
        false => vec![run],
    };
    all.into_iter().filter(|word| !word.is_empty()).flat_map(segment).collect()
}

pub(super) fn terms(text: &str) -> Vec<String> {
    words(text).iter().filter(|word| !STOP_WORDS.contains(word.as_str())).map(|word| stem(word)).collect()
}

/// The words that those of a request may stand for.
pub(super) fn synonyms(text: &str) -> Vec<&'static str> {
    let stems: Vec<String> = words(text).iter().map(|word| stem(word)).collect();
    let phrases = (1..=3)
        .flat_map(|length| stems.windows(length))
        .map(|phrase| phrase.join(if phrase[0].contains(is_han) { "" } else { " " }));
    phrases.filter_map(|phrase| SYNONYMS.get(&phrase)).flatten().map(String::as_str).collect()
}
