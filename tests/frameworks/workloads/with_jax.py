"""JAX: array code, or a jitted loop that XLA runs from graphs."""

import sys

import jax
import jax.numpy as jnp

values = (jnp.arange(512 * 512, dtype=jnp.float32) % 5).reshape(512, 512)


@jax.jit
def step(state):
    for _ in range(6):
        state = jax.nn.softmax(state @ values, axis=0) + jnp.cumsum(state, axis=1) % 3
    return state


if sys.argv[1] == "loop":
    state = values
    for _ in range(20):
        state = step(state)
    state = jax.jit(lambda s: jax.lax.fori_loop(0, 5, lambda _, s: step(s), s))(state)
    print(state.shape, bool(jnp.isfinite(state).all()))
else:
    product = values @ values.T
    print(
        int(product.max()), int(jnp.sort(product.ravel())[9]), int(jnp.fft.fft(values)[0, 0].real)
    )
