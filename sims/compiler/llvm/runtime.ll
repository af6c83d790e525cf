; The two routines that compiled code calls and that depend on no type.

declare {i64, i1} @llvm.sadd.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.ssub.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.smul.with.overflow.i64(i64, i64)
declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i64 @llvm.umin.i64(i64, i64)
declare double @llvm.fabs.f64(double)
declare double @llvm.sqrt.f64(double)
declare double @llvm.floor.f64(double)
declare double @llvm.ceil.f64(double)
declare double @llvm.rint.f64(double)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

; Make room for `wanted` words in the box at `box`, of which `used` are in use. A queue that has
; wandered to the end of its room moves back to the start, and the last box of the frame grows
; where it is. Returns the frame's new top.
define internal i64 @grow(ptr %frame, i64 %box, i64 %used, i64 %wanted, i64 %top, i64 %limit) noinline cold nounwind {
entry:
  %header = getelementptr i64, ptr %frame, i64 %box
  %data_at = getelementptr i64, ptr %header, i64 1
  %end_at = getelementptr i64, ptr %header, i64 2
  %base_at = getelementptr i64, ptr %header, i64 3
  %data = load i64, ptr %data_at
  %end = load i64, ptr %end_at
  %base = load i64, ptr %base_at
  %room = sub i64 %end, %base
  %double = shl i64 %wanted, 1
  %stays = icmp sle i64 %double, %room
  %is_last = icmp eq i64 %end, %top
  %start = select i1 %is_last, i64 %base, i64 %top
  %further = add i64 %start, %double
  %new_base = select i1 %stays, i64 %base, i64 %start
  %new_end = select i1 %stays, i64 %end, i64 %further
  %new_top = select i1 %stays, i64 %top, i64 %further
  %fits = icmp sle i64 %new_top, %limit
  br i1 %fits, label %move, label %done
move:
  store i64 %new_end, ptr %end_at
  %in_place = icmp eq i64 %new_base, %data
  br i1 %in_place, label %done, label %copy
copy:
  %from = getelementptr i64, ptr %frame, i64 %data
  %to = getelementptr i64, ptr %frame, i64 %new_base
  %bytes = shl i64 %used, 3
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  store i64 %new_base, ptr %data_at
  store i64 %new_base, ptr %base_at
  br label %done
done:
  ret i64 %new_top
}

; The answer to a question that only Python can answer exactly, such as a method of a word.
; `%host` is the address of a callback, and then a cache of 16,384 lines of
; (question, four arguments, answer). Returns the answer, and whether there is one.
define internal {i64, i1} @ask(ptr %host, i64 %question, i64 %a, i64 %b, i64 %c, i64 %d) noinline nounwind memory(argmem: readwrite, inaccessiblemem: readwrite) {
entry:
  %h0 = mul i64 %question, -7046029254386353131
  %h1 = xor i64 %h0, %a
  %h2 = mul i64 %h1, -4658895280553007687
  %h3 = xor i64 %h2, %b
  %h4 = mul i64 %h3, -7723592293110705685
  %h5 = mul i64 %d, 1000003
  %h6 = add i64 %h5, %c
  %h7 = xor i64 %h4, %h6
  %h8 = mul i64 %h7, -7046029254386353131
  %home = lshr i64 %h8, 50
  %cache = getelementptr i64, ptr %host, i64 1
  br label %probe
probe:
  %step = phi i64 [0, %entry], [%next, %other]
  %place = add i64 %home, %step
  %index = and i64 %place, 16383
  %line = getelementptr [6 x i64], ptr %cache, i64 %index
  %a_at = getelementptr i64, ptr %line, i64 1
  %b_at = getelementptr i64, ptr %line, i64 2
  %c_at = getelementptr i64, ptr %line, i64 3
  %d_at = getelementptr i64, ptr %line, i64 4
  %answer_at = getelementptr i64, ptr %line, i64 5
  %old_question = load i64, ptr %line
  %old_a = load i64, ptr %a_at
  %old_b = load i64, ptr %b_at
  %old_c = load i64, ptr %c_at
  %old_d = load i64, ptr %d_at
  %x0 = xor i64 %old_question, %question
  %x1 = xor i64 %old_a, %a
  %x2 = xor i64 %old_b, %b
  %x3 = xor i64 %old_c, %c
  %x4 = xor i64 %old_d, %d
  %y1 = or i64 %x0, %x1
  %y2 = or i64 %y1, %x2
  %y3 = or i64 %y2, %x3
  %y4 = or i64 %y3, %x4
  %known = icmp eq i64 %y4, 0
  br i1 %known, label %done, label %other
other:
  %next = add i64 %step, 1
  %taken = icmp ne i64 %old_question, 0
  %near = icmp ult i64 %next, 8
  %again = and i1 %taken, %near
  br i1 %again, label %probe, label %call
call:
  store i64 0, ptr %line
  store i64 %a, ptr %a_at
  store i64 %b, ptr %b_at
  store i64 %c, ptr %c_at
  store i64 %d, ptr %d_at
  %callback = load ptr, ptr %host
  call void %callback(i64 %question, ptr %line)
  %now = load i64, ptr %line
  %answered = icmp eq i64 %now, %question
  br label %done
done:
  %ok = phi i1 [true, %probe], [%answered, %call]
  %answer = load i64, ptr %answer_at
  %first = insertvalue {i64, i1} poison, i64 %answer, 0
  %both = insertvalue {i64, i1} %first, i1 %ok, 1
  ret {i64, i1} %both
}
