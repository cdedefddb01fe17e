/* Prints the leading 128 bits of each power of ten that a double can need, rounded down. */
#include <inttypes.h>
#include <stdio.h>

enum { LEAST = -342, GREATEST = 324, LIMBS = 48 };

/* Sets `limbs`, which are zeroed and least significant first, to ten to the exponent times some power of two. */
static void scaled_power(int exponent, uint32_t limbs[LIMBS])
{
    limbs[exponent < 0 ? LIMBS - 1 : 4] = 1; /* with at least 128 bits below it */
    for (; exponent > 0; exponent--) {
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 32)
            limbs[i] = (uint32_t)(carry += (uint64_t)limbs[i] * 10);
    }
    for (; exponent < 0; exponent++) {
        uint64_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 10) {
            rest = rest << 32 | limbs[i];
            limbs[i] = (uint32_t)(rest / 10);
        }
    }
}

int main(void)
{
    printf("enum { REAL_LEAST_POWER = %d, REAL_GREATEST_POWER = %d };\n", LEAST, GREATEST);
    puts("static const uint64_t real_powers_of_ten[][2] = {");
    for (int exponent = LEAST; exponent <= GREATEST; exponent++) {
        uint32_t limbs[LIMBS] = {0};
        scaled_power(exponent, limbs);
        uint64_t halves[2] = {0, 0};
        /* Bits count from the first that is set. */
        for (int bit = LIMBS * 32 - 1, taken = 0; taken < 128; bit--, taken += halves[0] != 0)
            halves[taken / 64] = halves[taken / 64] << 1 | (limbs[bit / 32] >> bit % 32 & 1);
        printf("    {0x%016" PRIx64 ", 0x%016" PRIx64 "},\n", halves[0], halves[1]);
    }
    puts("};");
    return fflush(stdout) != 0;
}
