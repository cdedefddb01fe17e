/* Prints the leading 128 bits of each power of ten that a double can need, rounded down. */
#include <inttypes.h>
#include <stdio.h>

enum { LEAST = -342, GREATEST = 324, LIMBS = 48 };

/* Least significant first. */
typedef struct big {
    uint32_t limbs[LIMBS];
} big;

static void multiply_by_ten(big *number)
{
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        carry += (uint64_t)number->limbs[i] * 10;
        number->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

static void divide_by_ten(big *number)
{
    uint64_t rest = 0;
    for (int i = LIMBS - 1; i >= 0; i--) {
        rest = rest << 32 | number->limbs[i];
        number->limbs[i] = (uint32_t)(rest / 10);
        rest %= 10;
    }
}

static unsigned bit(const big *number, int index)
{
    return index < 0 ? 0 : number->limbs[index / 32] >> index % 32 & 1;
}

/* Ten to the exponent, times some power of two. */
static big scaled_power(int exponent)
{
    big power = {{0}};
    power.limbs[exponent < 0 ? LIMBS - 1 : 0] = 1;
    for (int i = 0; i < exponent; i++)
        multiply_by_ten(&power);
    for (int i = 0; i > exponent; i--)
        divide_by_ten(&power);
    return power;
}

int main(void)
{
    printf("enum { REAL_LEAST_POWER = %d, REAL_GREATEST_POWER = %d };\n", LEAST, GREATEST);
    puts("static const uint64_t real_powers_of_ten[][2] = {");
    for (int exponent = LEAST; exponent <= GREATEST; exponent++) {
        big power = scaled_power(exponent);
        int top = LIMBS * 32 - 1;
        while (!bit(&power, top))
            top--;
        uint64_t halves[2] = {0, 0};
        for (int i = 0; i < 128; i++)
            halves[i / 64] = halves[i / 64] << 1 | bit(&power, top - i);
        printf("    {0x%016" PRIx64 ", 0x%016" PRIx64 "},\n", halves[0], halves[1]);
    }
    puts("};");
    return fflush(stdout) != 0;
}
