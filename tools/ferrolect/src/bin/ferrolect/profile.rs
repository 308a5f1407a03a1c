//! What `bench --profile` prints.

use ferrolect::{Launch, Peaks, Profile};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// How many source ops a row of the table names. JSON has them all.
const OPS_SHOWN: usize = 8;
const HEADING: &str = "        µs    time     GB/s  of peak  GFLOP/s  of peak  kernel";

pub fn json(profile: &Profile, peaks: &Peaks) -> Value {
    let launch = |launch: &Launch| {
        let Launch { kernel, ops, microseconds, bytes, flops } = launch;
        let [(_, bandwidth_share), (_, fma_share)] = rates(launch, peaks);
        json!({
            "kernel": kernel, "ops": ops, "us": microseconds, "bytes": bytes, "flops": flops,
            "bandwidth_share": bandwidth_share, "fma_share": fma_share,
        })
    };
    json!({
        "launches": profile.launches.iter().map(launch).collect::<Vec<_>>(),
        "total_us": profile.microseconds,
        "peak_gflops": peaks.gflops,
        "peak_gb_per_s": peaks.bandwidths,
    })
}

pub fn tables(profile: &Profile, peaks: &Peaks) -> String {
    let time = |us: f64| format!("{us:10.2}  {:5.1}%", 100.0 * us / profile.microseconds);
    let row = |launch: &Launch, times: usize| {
        let [bytes, flops] = rates(launch, peaks).map(|(rate, share)| match share {
            0.0 => " ".repeat(16),
            // Only a kernel that reads just part of a tensor can seem to be this fast.
            1.5.. => format!("{:>7}  {:7}", "sparse", ""),
            _ => format!("{rate:7.1}  {:6.0}%", 100.0 * share),
        });
        let mut ops = launch.ops[..launch.ops.len().min(OPS_SHOWN)].join(", ");
        if launch.ops.len() > OPS_SHOWN {
            ops += &format!(" and {} more", launch.ops.len() - OPS_SHOWN);
        }
        let repeated = if times > 1 { format!(" x{times}") } else { String::new() };
        let (time, kernel) = (time(launch.microseconds * times as f64), &launch.kernel);
        format!("{time}  {bytes}  {flops}  {kernel}{repeated}: {}\n", ops.escape_debug())
    };

    let mut text = format!("\n\n{HEADING}: source ops\n");
    text.extend(profile.launches.iter().map(|launch| row(launch, 1)));
    let launched: f64 = profile.launches.iter().map(|launch| launch.microseconds).sum();
    let rest = (profile.microseconds - launched).max(0.0);
    text += &format!("{}{:38}between the launches\n", time(rest), "");

    let kernels = by_kernel(&profile.launches);
    if kernels.len() < profile.launches.len() {
        text += &format!("\n{HEADING}, in all its launches: the first one's ops\n");
        text.extend(kernels.iter().map(|(mean, times)| row(mean, *times)));
    }
    let bandwidths = [1 << 18, 1 << 23, 1 << 28]
        .map(|bytes| format!("{:.0} GB/s over {} KiB", peaks.bandwidth(bytes), bytes >> 10));
    text + &format!("\npeaks    {:.0} GFLOP/s; {}", peaks.gflops, bandwidths.join(", "))
}

/// GB/s and GFLOP/s, each with its share of the peak.
fn rates(launch: &Launch, peaks: &Peaks) -> [(f64, f64); 2] {
    [(launch.bytes, peaks.bandwidth(launch.bytes)), (launch.flops, peaks.gflops)].map(
        |(amount, peak)| {
            let rate = amount as f64 / (launch.microseconds * 1e3).max(1.0);
            (rate, rate / peak)
        },
    )
}

/// Each kernel's mean launch and the number of its launches, the costliest kernel first.
fn by_kernel(launches: &[Launch]) -> Vec<(Launch, usize)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for launch in launches {
        groups.entry((&launch.kernel, launch.bytes, launch.flops)).or_default().push(launch);
    }
    let total = |group: &[&Launch]| group.iter().map(|launch| launch.microseconds).sum::<f64>();
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by(|a, b| total(b).total_cmp(&total(a)));
    let mean = |group: &Vec<&Launch>| {
        (
            Launch { microseconds: total(group) / group.len() as f64, ..group[0].clone() },
            group.len(),
        )
    };
    groups.iter().map(mean).collect()
}
