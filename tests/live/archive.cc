// SPDX-License-Identifier: MIT
/* Keeps 20,000 texts of 3,000 bytes in a map. A draft that it frees touches their pages first. */
#include <map>
#include <string>

namespace archive
{
class Shelf
{
	std::map<int, std::string> texts;

      public:
	__attribute__((always_inline)) void put(int number)
	{
		texts[number] = std::string(3000, 't'); /* the leak */
	}
};

__attribute__((noinline)) void draft()
{
	const std::string text(9000, 'd');

	asm volatile("" : : "r"(text.data()) : "memory");
}

__attribute__((noinline)) void file(Shelf &shelf, int number)
{
	shelf.put(number); /* the inlined call */
}
} // namespace archive

int main()
{
	static auto *shelf = new archive::Shelf;

	for (int number = 0; number < 20000; number++) {
		archive::draft();
		archive::file(*shelf, number);
	}
}
