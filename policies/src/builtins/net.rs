//! Addresses and networks. As in Go, an IPv4-mapped address such as `::ffff:10.0.0.1` is its IPv4 address.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::{IpAddrRange, IpNet, Ipv4AddrRange, Ipv6AddrRange};
use regorus::Value;

use super::{Operands, Outcome};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::{members, text};

fn parse_network(text: &str) -> Option<IpNet> {
    let (address, prefix) = text.split_once('/')?;
    let prefix = prefix.parse().ok().filter(|_| !prefix.starts_with('+'))?;
    let network = IpNet::new(address.parse().ok()?, prefix).ok()?.trunc();
    match (network, network.addr().to_canonical()) {
        (IpNet::V6(_), mapped @ IpAddr::V4(_)) => IpNet::new(mapped, prefix.checked_sub(96)?).ok(),
        _ => Some(network),
    }
}

fn parse_address(text: &str) -> Option<IpAddr> {
    Some(text.parse::<IpAddr>().ok()?.to_canonical())
}

fn network(operands: &Operands, text: &str) -> Result<IpNet, Failure> {
    parse_network(text).ok_or_else(|| operands.refuse("the text is not a network such as 10.0.0.0/8"))
}

fn holds(operands: &Operands, outer: &str, inner: &str) -> Result<bool, Failure> {
    let outer = network(operands, outer)?;
    match parse_address(inner) {
        Some(address) => Ok(outer.contains(&address)),
        None => Ok(outer.contains(&network(operands, inner)?)),
    }
}

pub(super) fn contains(operands: &Operands) -> Outcome {
    Ok(holds(operands, operands.text(0)?, operands.text(1)?)?.into())
}

pub(super) fn intersects(operands: &Operands) -> Outcome {
    let one = network(operands, operands.text(0)?)?;
    let other = network(operands, operands.text(1)?)?;
    Ok((one.contains(&other) || other.contains(&one)).into())
}

pub(super) fn is_valid(operands: &Operands) -> Outcome {
    Ok(text(operands.get(0)).and_then(parse_network).is_some().into())
}

/// Each address or network of an operand, with the key that stands for it in the result.
fn keyed<'a>(operands: &Operands<'a>, position: usize) -> Result<Vec<(Value, &'a str)>, Failure> {
    let operand = operands.get(position);
    let mut found = Vec::new();
    for (key, item) in members(operand).unwrap_or_else(|| vec![(operand.clone(), operand)]) {
        let first = if matches!(item, Value::Array(_)) { &item[0] } else { item };
        let expected = "made of strings, or of arrays that start with one";
        found.push((key, text(first).ok_or_else(|| operands.mismatch_within(position, first, expected))?));
    }
    Ok(found)
}

pub(super) fn contains_matches(operands: &Operands) -> Outcome {
    let (outers, inners) = (keyed(operands, 0)?, keyed(operands, 1)?);
    operands.budget.build(outers.len().saturating_mul(inners.len()).saturating_mul(2 * ITEM_BYTES))?;
    let mut matches = BTreeSet::new();
    for (outer_key, outer) in &outers {
        for (inner_key, inner) in &inners {
            if holds(operands, outer, inner)? {
                matches.insert(Value::from(vec![outer_key.clone(), inner_key.clone()]));
            }
        }
    }
    Ok(matches.into())
}

pub(super) fn expand(operands: &Operands) -> Outcome {
    let network = network(operands, operands.text(0)?)?;
    let count = 2usize.saturating_pow((network.max_prefix_len() - network.prefix_len()).into());
    operands.budget.build(count.saturating_mul(3 * ITEM_BYTES))?;
    let addresses: IpAddrRange = match network {
        IpNet::V4(network) => Ipv4AddrRange::new(network.network(), network.broadcast()).into(),
        IpNet::V6(network) => Ipv6AddrRange::new(network.network(), network.broadcast()).into(),
    };
    Ok(addresses.map(|address| address.to_string().into()).collect::<BTreeSet<Value>>().into())
}

pub(super) fn merge(operands: &Operands) -> Outcome {
    let mut networks = Vec::new();
    for text in operands.texts(0)? {
        operands.budget.spend(2)?;
        networks.push(match parse_address(text) {
            // An address stands for the network of its class.
            Some(IpAddr::V4(address)) => {
                let prefix = match address.octets()[0] {
                    ..128 => 8,
                    128..192 => 16,
                    192.. => 24,
                };
                network(operands, &format!("{address}/{prefix}"))?
            }
            _ => network(operands, text)?,
        });
    }
    Ok(IpNet::aggregate(&networks).iter().map(|network| network.to_string().into()).collect::<BTreeSet<Value>>().into())
}
