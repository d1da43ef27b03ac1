"""What every public processor promises, and what each one does to a sound."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from resine import OptionError, synth
from tests.signals import error_db, level_db, tone, white_noise

SAMPLES, FRAMES = 1102, 10
RATES = {"sample_rate": 11025, "frame_rate": 100}  # 110.25 samples to a hop
CURVE, WIDE, SOUND = (FRAMES,), (FRAMES, 5), (SAMPLES,)
# Each processor's options, and the shapes of its inputs without the batch.
PROCESSORS = {
    "Harmonic": ({}, {"amplitude": CURVE, "distribution": WIDE, "f0_hz": CURVE}),
    "SinusoidBank": ({}, {"amplitudes": WIDE, "frequencies": WIDE}),
    "FilteredNoise": ({"seed": 2, "spacing": "linear", "taps": 64}, {"magnitudes": WIDE}),
    "Wavetable": ({}, {"amplitude": CURVE, "wavetables": WIDE, "f0_hz": CURVE}),
    "FIRFilter": ({"taps": 64}, {"audio": SOUND, "magnitudes": WIDE}),
    "ModulatedDelay": ({"longest_s": 0.04}, {"audio": SOUND, "gain": CURVE, "delay": CURVE}),
    "Mix": ({}, {"audio": SOUND, "other": SOUND, "share": CURVE}),
    "Reverb": ({"duration_s": 0.02}, {"audio": SOUND}),
    "ExpDecayReverb": ({"duration_s": 0.05, "seed": 3, "add_dry": False}, {"audio": SOUND}),
    "FilteredNoiseReverb": ({"duration_s": 0.05, "band_count": 4}, {"audio": SOUND}),
}


def raw(*shape, seed=0):
    return tf.constant(np.random.default_rng(seed).standard_normal(shape), tf.float32)


def processor_and_inputs(kind, batch=3):
    options, shapes = PROCESSORS[kind]
    inputs = {
        name: raw(batch, *shape, seed=seed) + 300 * (name == "f0_hz")
        for seed, (name, shape) in enumerate(shapes.items())
    }
    return getattr(synth, kind)(**options, **RATES), inputs


@pytest.mark.parametrize("kind", PROCESSORS)
def test_a_graph_of_any_batch_size_gives_the_eager_sound_and_gradients(kind):
    processor, inputs = processor_and_inputs(kind)

    def play(inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            audio = processor(**inputs, training=True)
            loss = tf.reduce_sum(audio**2)
        assert audio.shape[1] == SAMPLES
        gradients = tape.gradient(loss, [*inputs.values(), *processor.trainable_weights])
        return [audio, *map(tf.convert_to_tensor, gradients)]

    signature = {name: tf.TensorSpec([None, *x.shape[1:]]) for name, x in inputs.items()}
    graph = tf.function(play, input_signature=[signature], autograph=False)
    eager = play(inputs)
    for traced, expected in zip(graph(inputs), eager, strict=True):
        assert np.any(expected) and error_db(traced, expected) < -80
    assert error_db(graph({name: x[:1] for name, x in inputs.items()})[0], eager[0][:1]) < -80


@pytest.mark.parametrize("kind", PROCESSORS)
def test_the_config_rebuilds_the_processor(kind):
    processor, inputs = processor_and_inputs(kind)
    twin = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(processor))
    np.testing.assert_array_equal(twin(*inputs.values()), processor(**inputs))


@pytest.mark.parametrize("kind", PROCESSORS)
def test_each_wrong_shape_is_named(kind):
    processor, inputs = processor_and_inputs(kind)
    for name in inputs:
        with pytest.raises(OptionError, match=rf"{name} must have shape \[batch.*\], not \[7\]"):
            processor(**inputs | {name: tf.ones(7)})


def test_shape_errors_give_the_sizes_in_a_graph_too():
    harmonic, inputs = processor_and_inputs("Harmonic")
    wanted = r"distribution must have shape \[batch=3, frames=10, harmonics\], not \[3, 9, 5\]"
    with pytest.raises(OptionError, match=wanted):
        tf.function(lambda x: harmonic(**x))(inputs | {"distribution": tf.ones([3, 9, 5])})
    with pytest.raises(OptionError, match=r"amplitude must have 20 or 21 frames .* not 10"):
        harmonic(**inputs, sample_count=2205)
    with pytest.raises(OptionError, match="only the batch size may be unknown"):
        synth.FilteredNoise()(keras.Input([None, 5]))


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("Harmonic", {"sample_rate": 44.1}, "sample_rate must be a positive whole number"),
        ("Harmonic", {"frame_rate": 0}, "frame_rate must be a positive number"),
        ("Harmonic", {"frame_rate": 20000}, "is above sample_rate"),
        ("FIRFilter", {"taps": 257}, "taps must be even"),
        ("FIRFilter", {"spacing": "bark"}, "mel or linear"),
        ("FilteredNoise", {"seed": -1}, "seed must be"),
        ("ModulatedDelay", {"shortest_s": 1}, "shortest_s must be"),
        ("Reverb", {"duration_s": -1}, "duration_s must be"),
    ],
)
def test_a_bad_option_is_named(kind, options, cause):
    with pytest.raises(OptionError, match=cause):
        getattr(synth, kind)(**options)


def test_a_reverb_takes_its_response_from_one_place():
    with pytest.raises(OptionError, match="takes none unless learned=False"):
        synth.Reverb()(raw(1, 9), raw(1, 9))
    with pytest.raises(OptionError, match="decay: this ExpDecayReverb needs one"):
        synth.ExpDecayReverb(learned=False)(raw(1, 9), raw(1, 1))


ALL_RATES = [(16000, 250), (44100, 44100 / 512), (48000, 29.97), (8000, 8000), (8000, 5700)]


@pytest.mark.parametrize(("sample_rate", "frame_rate"), ALL_RATES)
def test_a_glide_is_the_same_at_every_rate(sample_rate, frame_rate):
    count, rates = sample_rate // 5, {"sample_rate": sample_rate, "frame_rate": frame_rate}
    f0_hz = 300 + 900 * np.arange(np.ceil(count * frame_rate / sample_rate) + 1)[None] / frame_rate
    steps = 2 * np.pi * (300 + 900 * np.arange(count) / sample_rate) / sample_rate
    ones, sine = np.ones_like(f0_hz), np.sin(np.linspace(0, 2 * np.pi, 2049)[None, None, :-1])
    stack = synth.Harmonic(**rates).get_signal(ones, ones[..., None], f0_hz, sample_count=count)
    bank = synth.SinusoidBank(**rates).get_signal(ones[..., None], f0_hz[..., None], None, count)
    table = synth.Wavetable(**rates).get_signal(ones, sine, f0_hz, count)
    for audio, angles in (
        (stack, steps.cumsum()),
        (bank, steps.cumsum()),
        (table, steps.cumsum() - steps),
    ):
        assert error_db(audio[0], np.sin(angles)) < -85


@pytest.mark.parametrize(("sample_rate", "frame_rate"), ALL_RATES)
def test_flat_filters_are_flat_at_every_rate(sample_rate, frame_rate):
    rates = {"sample_rate": sample_rate, "frame_rate": frame_rate}
    ones = tf.ones([1, round(frame_rate / 4), 7])
    noise = synth.FilteredNoise(seed=0, **rates).get_signal(1e-3 * ones)
    assert level_db(noise) == pytest.approx(10 * np.log10(1e-6 * sample_rate / 2), abs=0.4)
    assert error_db(synth.FIRFilter(**rates).get_signal(noise, ones), noise) < -90


def test_a_filter_moves_when_its_frames_say():
    low, high = (tone(hz, 0.4, harmonics=1) for hz in (300, 6000))
    gains = np.repeat([[[1, 1, 0, 0], [0, 0, 1, 1]]], 40, axis=1)
    (filtered,) = synth.FIRFilter(spacing="linear").get_signal((low + high)[None], gains)
    assert error_db(filtered[300:2900], low[300:2900]) < -50
    assert error_db(filtered[3500:6100], high[3500:6100]) < -50


def test_a_growing_delay_lowers_the_pitch():
    delay_s = 0.1 * np.arange(201)[None] / 200
    delay = synth.ModulatedDelay(add_dry=False)
    wet = delay.get_signal(tone(500, harmonics=1)[None], np.ones((1, 201)), delay_s)
    assert np.abs(np.fft.rfft(wet[0])).argmax() == 450


def test_a_mix_of_unrelated_sounds_keeps_its_level():
    first, second = white_noise()[None], white_noise(seed=1)[None]
    mixed = synth.Mix().get_signal(first, second, np.linspace(0, 1, 200)[None]).numpy()
    np.testing.assert_allclose([level_db(x) for x in np.split(mixed[0], 4)], -20, atol=0.3)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_reverbs_have_their_stated_level_and_decay_at_every_rate(rate):
    click, options = tf.one_hot([0], rate), {"sample_rate": rate, "add_dry": False}
    (tail,) = synth.ExpDecayReverb(**options).get_signal(click, [[0.5]], [[0.6]]).numpy()
    early, _, _, late, *_ = np.split(tail, 10)
    assert np.linalg.norm(tail) == pytest.approx(0.5, rel=1e-3)
    assert level_db(early) - level_db(late) == pytest.approx(30, abs=0.1)
    tail = synth.FilteredNoiseReverb(**options).get_signal(click, tf.ones([1, 50, 8]))
    assert np.linalg.norm(tail) == pytest.approx(0.5, rel=0.03)


def test_noise_without_a_seed_is_new_at_each_call_and_in_each_row():
    keras.utils.set_random_seed(0)
    play = tf.function(synth.FilteredNoise(), autograph=False)
    rows = np.concatenate([play(tf.zeros([2, 40, 5])) for _ in range(2)])
    assert np.abs(np.corrcoef(rows) - np.eye(4)).max() < 0.1


@pytest.mark.parametrize("with_phases", [False, True])
@pytest.mark.parametrize("kind", ["Harmonic", "SinusoidBank"])
def test_each_gradient_is_the_slope_of_the_sound(kind, with_phases):
    controls = {
        "Harmonic": {"amplitude": CURVE, "distribution": (FRAMES, 13), "f0_hz": CURVE},
        "SinusoidBank": {"amplitudes": (FRAMES, 13), "frequencies_hz": (FRAMES, 13)},
    }[kind] | ({"phases_rad": (FRAMES, 13)} if with_phases else {})
    controls = {
        name: raw(2, *shape, seed=seed) + 200 * name.endswith("hz")
        for seed, (name, shape) in enumerate(controls.items())
    }
    play, probe = getattr(synth, kind)(**RATES).get_signal, raw(2, SAMPLES, seed=9)
    with tf.GradientTape() as tape:
        tape.watch(controls)
        heard = tf.reduce_sum(play(**controls) * probe)
    for name, gradient in tape.gradient(heard, controls).items():
        step = 0.01 * tf.sign(gradient)
        up, down = (play(**controls | {name: controls[name] + x}) for x in (step, -step))
        assert np.sum((up - down) * probe) / 2 == pytest.approx(np.sum(gradient * step), rel=0.01)


def voice_group():
    breath = {"hiss": synth.FilteredNoise(seed=0, frame_rate=50), "tone": synth.FIRFilter()}
    return synth.ProcessorGroup(
        {
            "voice": synth.Harmonic(),
            "breath": synth.ProcessorGroup(breath),
            "room": synth.ExpDecayReverb(duration_s=0.05),
        }
    )


def voice_inputs(features, coarse):
    curve = features[:, :, 0]
    return {
        "voice": {"amplitude": curve, "distribution": features, "f0_hz": 200 + curve},
        "breath": {"hiss": {"magnitudes": coarse}, "tone": {"magnitudes": features}},
    }


def test_a_group_sums_synthesizers_and_chains_effects_within_each_branch():
    group, inputs = voice_group(), voice_inputs(raw(2, 20, 4), 5 + raw(2, 5, 4))
    voice, breath, room = group.processors.values()
    hiss = breath.processors["hiss"](**inputs["breath"]["hiss"])
    breathed = breath.processors["tone"](hiss, **inputs["breath"]["tone"])
    expected = room(voice(**inputs["voice"]) + breathed)
    np.testing.assert_array_equal(group(**inputs), expected)
    np.testing.assert_array_equal(group.get_signal(**group.get_controls(**inputs)), expected)
    assert len(group.trainable_weights) == 2


def test_a_keras_model_with_a_group_learns_and_is_saved_whole(tmp_path):
    keras.utils.set_random_seed(0)
    inputs, group = [keras.Input([20, 4]), keras.Input([5, 4])], voice_group()
    audio = group(**voice_inputs(keras.layers.Dense(4)(inputs[0]), inputs[1]))
    model, data = keras.Model(inputs, audio), [raw(3, 20, 4), raw(3, 5, 4)]
    model.compile(keras.optimizers.Adam(0.1), "mse")
    history = model.fit(data, tf.zeros([3, 1600]), batch_size=2, epochs=8, verbose=0).history
    assert history["loss"][-1] < 0.3 * history["loss"][0]
    model.save(tmp_path / "voice.keras")
    np.testing.assert_array_equal(
        keras.saving.load_model(tmp_path / "voice.keras")(data), model(data)
    )


def test_a_group_names_what_does_not_fit():
    noise = synth.FilteredNoise()
    for processors, cause in [
        ([noise], "must be a dictionary"),
        ({"room": synth.Reverb()}, "must start with a synthesizer"),
        ({"a": noise, "b": synth.Reverb(sample_rate=8000)}, "b runs at 8000 Hz"),
        ({"a": noise, "b": keras.layers.Dense(1)}, "b must be a Synthesizer or an Effect"),
        ({"sample_count": noise}, "cannot be named"),
    ]:
        with pytest.raises(OptionError, match=cause):
            synth.ProcessorGroup(processors)
    group = synth.ProcessorGroup({"wind": noise})
    with pytest.raises(OptionError, match="no processor 'rain'; it has wind"):
        group(rain={"magnitudes": tf.ones([1, 2, 3])})
    with pytest.raises(OptionError, match="takes its inputs by name: wind"):
        group({"wind": {"magnitudes": tf.ones([1, 2, 3])}})
    with pytest.raises(OptionError, match="wind takes a dictionary"):
        group(wind=tf.ones([1, 2, 3]))
    with pytest.raises(OptionError, match=r"wind: missing .* 'magnitudes'"):
        group()
