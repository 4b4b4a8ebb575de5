//! KAMILA's spherical density, from a kernel estimate of the distribution of radii.
//!
//! With f the density of radii in p dimensions, a point's log-density is log f(r) − (p − 1) log r.
//! Left alone that spikes on a centre and underflows in the tails. So it is held flat near 0, made
//! non-increasing, and continued as a falling straight line.

/// Bins of the histogram from which quantiles are read.
const FINE_BINS: usize = 1024;
/// Straight pieces of the log-density.
const PIECES: usize = 128;
/// In standard deviations. Radii that are all alike would otherwise give a spike.
const LEAST_BANDWIDTH: f64 = 1e-3;

/// The width of the kernel.
#[derive(Clone, Copy, Debug)]
pub enum Bandwidth {
    /// Silverman's rule of thumb.
    Silverman,
    /// This width, in standard deviations of the columns.
    Given(f64),
}

/// A log-density as a function of the distance to the centre.
#[derive(Clone, Debug)]
pub struct RadialDensity {
    /// The length of each straight piece.
    pub step: f64,
    /// Each piece's value at radius 0 and its slope. The last one goes on for ever.
    pub pieces: Vec<[f64; 2]>,
}

/// The weighted sums of 1, r and r², and the largest r.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub weight: f64,
    pub sum: f64,
    pub squares: f64,
    pub largest: f64,
}

impl RadialDensity {
    /// `radii` yields each radius with its weight.
    pub(super) fn estimate(
        radii: impl Iterator<Item = (f64, f64)>,
        moments: Moments,
        dimensions: usize,
        bandwidth: Bandwidth,
    ) -> Self {
        if moments.weight <= 0.0 {
            return Self { step: 1.0, pieces: vec![[0.0; 2]] };
        }
        let mean = moments.sum / moments.weight;
        let deviation = (moments.squares / moments.weight - mean * mean).max(0.0).sqrt();
        // By Chebyshev's inequality this holds the 99% quantile, whatever the outliers.
        let bin = moments.largest.min(mean + 10.0 * deviation).max(LEAST_BANDWIDTH)
            / (FINE_BINS - 1) as f64;
        let (mut histogram, bins_per_unit) = ([0.0; FINE_BINS], bin.recip());
        radii.for_each(|(radius, weight)| {
            histogram[((radius * bins_per_unit + 0.5) as u32 as usize).min(FINE_BINS - 1)] +=
                weight;
        });
        let quantile = |share: f64| {
            let mut left = share * moments.weight;
            let passes = |weight: &f64| {
                left -= weight;
                left <= 0.0
            };
            bin * histogram.iter().position(passes).unwrap_or(FINE_BINS - 1) as f64
        };
        let width = match bandwidth {
            Bandwidth::Given(width) => width,
            Bandwidth::Silverman => {
                let robust = (quantile(0.75) - quantile(0.25)) / 1.34;
                let spread = if robust > 0.0 { deviation.min(robust) } else { deviation };
                0.9 * spread.max(mean / 20.0) * moments.weight.max(1.0).powf(-0.2)
            }
        };
        let width = width.max(LEAST_BANDWIDTH);
        let flat_below = width.max(quantile(0.05));
        let step = quantile(0.99).max(flat_below + width) / PIECES as f64;

        let smoothed = smooth(&histogram, bin / step, (width / step).max(0.5));
        let at = |node: usize| {
            let radial =
                (smoothed[node] / (moments.weight * step)).max(1e-12 / (step * PIECES as f64));
            radial.ln() - (dimensions as f64 - 1.0) * (node as f64 * step).ln()
        };
        let first = ((flat_below / step).ceil() as usize).clamp(1, PIECES);
        let mut values: Vec<f64> = (0..=PIECES).map(|node| at(node.max(first))).collect();
        for node in (0..PIECES).rev() {
            values[node] = values[node].max(values[node + 1]);
        }
        // The tail falls as the outer half did, and at least as a Gaussian of these radii would.
        let end = step * PIECES as f64;
        let outer_fall = (values[PIECES / 2] - values[PIECES]) / (end / 2.0);
        let gaussian_fall =
            dimensions as f64 * end / (mean * mean + deviation * deviation + width * width);
        values.push(values[PIECES] - step * outer_fall.max(gaussian_fall));
        let pieces = values.array_windows().enumerate().map(|(node, [start, end])| {
            let slope = (end - start) / step;
            [start - slope * (node as f64 * step), slope]
        });
        Self { step, pieces: pieces.collect() }
    }

    /// The log-density at each radius.
    #[inline(always)]
    pub(super) fn at<const N: usize>(&self, radii: &[f64; N]) -> [f64; N] {
        let (last, per_unit) = ((self.pieces.len() - 1) as f64, self.step.recip());
        // The low bits of a large float are an integer. Unlike a cast, this is done in vectors.
        let mut pieces = [0; N];
        for (piece, &radius) in pieces.iter_mut().zip(radii) {
            let place = if radius * per_unit < last { radius * per_unit } else { last };
            *piece = (place.floor() + (1_u64 << 52) as f64).to_bits() as u32;
        }
        let mut values = [0.0; N];
        for ((value, &radius), piece) in values.iter_mut().zip(radii).zip(pieces) {
            let [intercept, slope] = self.pieces[piece as usize];
            *value = intercept + slope * radius;
        }
        values
    }
}

/// Weight per node after a Gaussian kernel, reflected at 0. Both sizes are in nodes.
fn smooth(histogram: &[f64], bin: f64, width: f64) -> Vec<f64> {
    let reach = (4.0 * width).ceil() as usize;
    // Entry `reach + i` is node i, so that the reflection has room on the left.
    let mut nodes = vec![0.0; PIECES + 2 * reach + 2];
    for (position, &weight) in histogram.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        let exact = position as f64 * bin;
        if exact < (PIECES + reach) as f64 {
            let (node, fraction) = (exact as usize, exact.fract());
            nodes[reach + node] += weight * (1.0 - fraction);
            nodes[reach + node + 1] += weight * fraction;
        }
    }
    for node in 0..=reach {
        nodes[reach - node] += nodes[reach + node];
    }
    let kernel =
        (0..=2 * reach).map(|tap| (-0.5 * ((tap as f64 - reach as f64) / width).powi(2)).exp());
    let mut kernel: ndarray::Array1<f64> = kernel.collect();
    kernel /= kernel.sum();
    let windows = nodes.windows(kernel.len()).take(PIECES + 1);
    windows.map(|window| kernel.dot(&ndarray::aview1(window))).collect()
}
